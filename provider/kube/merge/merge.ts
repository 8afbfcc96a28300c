import type { KubeObject } from "../object/identity.ts";
import { at, equal, isObject, type Json, type JsonObject, put } from "../object/json.ts";
import { fieldOwnersOf } from "./managed-fields.ts";
import { type Gap, type MergeRules, Merger } from "./merger.ts";

export interface Merge {
  /** The live object as it should be afterwards. */
  merged: KubeObject;
  gaps: Set<Gap>;
  /** Another manager holds a declared field at another value. */
  isContested: boolean;
  /** The places of fields that have left the content, and that another manager keeps. */
  retained: string[];
}

/** What an apply ought to leave: the declared fields, without those that have left, beside what others have added. */
export function intendedMerge(
  previous: Json | undefined,
  declared: KubeObject,
  live: KubeObject,
  rules: MergeRules,
): Merge {
  const merger = new Merger(rules, live);
  const root = { previous, declared, live, place: "", owners: fieldOwnersOf(live), unmanaged: rules.unmanaged };
  const merged = merger.map(root) as KubeObject;
  return { merged, gaps: merger.gaps, isContested: merger.isContested, retained: merger.retained };
}

/** The JSON merge patch from one object to another. It sends each list that changes whole. */
export function mergePatchBetween(from: JsonObject, to: JsonObject): JsonObject {
  const patch: JsonObject = {};
  for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
    const [before, after] = [at(from, key), at(to, key)];
    if (equal(before, after)) continue;
    put(patch, key, isObject(before) && isObject(after) ? mergePatchBetween(before, after) : (after ?? null));
  }
  return patch;
}
