import type { KubeObject } from "../object/identity.ts";
import { at, equal, isEmpty, isObject, type Json, type JsonObject, put, withoutPaths } from "../object/json.ts";
import type { NamedField, PatchedField } from "./fields.ts";
import { isWithin, type Path, valueAt } from "./path.ts";

/**
 * An object before and after a patch, as the server stored it, so with the defaults that the patch brought. Maps that
 * are in both hold only the keys that differ or that the patch names. Everything else is whole.
 */
export interface Change {
  before: JsonObject;
  after: JsonObject;
}

/** Stands in a map for the keys that were left out, which tells it from a map that was empty. */
const OTHER_KEYS = "(other keys)";

/** These change with any write. */
const BOOKKEEPING = [
  ["status"],
  ["metadata", "resourceVersion"],
  ["metadata", "generation"],
  ["metadata", "managedFields"],
  ["metadata", "annotations", "deprecated.daemonset.template.generation"],
];

export function changeBetween(before: KubeObject, after: KubeObject, fields: readonly NamedField[]): Change {
  function narrow(from: JsonObject, to: JsonObject, path: Path): Change {
    const change: Change = { before: {}, after: {} };
    // A map that is itself a patched field stays whole, because drift is judged on all of it.
    const isWhole = (inner: Path): boolean => fields.some((one) => one.asks !== "exist" && isWithin(inner, one.path));
    for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
      const [old, now, inner] = [at(from, key), at(to, key), [...path, key]];
      if (equal(old, now) && !fields.some((field) => isWithin(field.path, inner))) continue;
      const kept =
        isObject(old) && isObject(now) && !isWhole(inner) ? narrow(old, now, inner) : { before: old, after: now };
      if (kept.before !== undefined) put(change.before, key, kept.before);
      if (kept.after !== undefined) put(change.after, key, kept.after);
    }
    if (isEmpty(change.before) && !isEmpty(from)) change.before[OTHER_KEYS] = change.after[OTHER_KEYS] = true;
    return change;
  }
  return narrow(withoutPaths(before, BOOKKEEPING), withoutPaths(after, BOOKKEEPING), []);
}

/** The fields that are no longer as the patch left them. The server's spelling counts, not the patch's. */
export function driftedFields(fields: readonly PatchedField[], { after }: Change, live: JsonObject): PatchedField[] {
  return fields.filter((field) => differs(field, valueAt(after, field.path), valueAt(live, field.path)));
}

function differs({ asks }: PatchedField, a: Json | undefined, b: Json | undefined): boolean {
  return asks === "exist" ? (a === undefined) !== (b === undefined) : !equal(a, b);
}
