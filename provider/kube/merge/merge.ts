import type { Step } from "../fields/path.ts";
import type { KubeObject } from "../object/identity.ts";
import { at, equal, isObject, type Json, type JsonObject, put } from "../object/json.ts";
import { type FieldOwner, fieldOwnersOf } from "./managed-fields.ts";
import { Merger } from "./merger.ts";

/** Why kubectl apply alone would not bring an object to its content. */
export type Gap =
  | "a merge key repeats"
  | "fields exclude each other"
  | "others' entries would go"
  | "an integer would be rounded"
  | "a field that left would stay"
  | "an addition is reverted";

export interface MergeRules {
  /** "forced" is server-side apply that stands in for client-side apply, and so yields to no manager. */
  mode: "client-side" | "server-side" | "forced";
  /** Whether an entry of `managedFields` comes from this resource's writes. */
  isOwn: (owner: FieldOwner) => boolean;
  /** Whether it is the entry that the coming server-side apply replaces. */
  isReplaced: (owner: FieldOwner) => boolean;
  /** Whether what it has added is to go. */
  isReverted: (owner: FieldOwner) => boolean;
  /** Paths at which live values stay. */
  unmanaged: readonly Step[][];
}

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
