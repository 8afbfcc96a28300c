import { withDrift } from "../fields/compare.ts";
import { mergePatchBetween } from "../merge/merge.ts";
import type { PatchRequest } from "../merge/patch-request.ts";
import type { KubeObject } from "../object/identity.ts";
import { equal, type JsonObject, withoutNulls } from "../object/json.ts";
import { isBuiltIn } from "../object/kinds.ts";
import { type Change, driftedFields } from "./change.ts";
import { fieldsOf, type PatchedField } from "./fields.ts";
import { mergePatch } from "./merge.ts";
import { isWithin, overlap, type Path, valueAt } from "./path.ts";
import { undo } from "./undo.ts";

/** A patch that this very object has had. */
export interface Applied {
  patch: KubeObject;
  change: Change;
}

export interface Revision {
  /** Undefined if there is nothing to write. */
  request: PatchRequest | undefined;
  /** The object as it would be, had it never been patched. The next `Change` starts from it. */
  unpatched: KubeObject;
  /** Fields that were to be restored, but that someone has changed since. */
  changedSince: Path[];
}

/** The one write that takes a live object from one patch to the next, or to none. So a workload rolls only once. */
export function revise(
  live: KubeObject,
  applied: Applied | undefined,
  patch: KubeObject | undefined,
  restores: boolean,
): Revision {
  const asWritten: PatchRequest | undefined = patch && { type: isBuiltIn(patch) ? "strategic" : "merge", body: patch };
  if (applied === undefined) return { request: asWritten, unpatched: live, changedSince: [] };

  const { change } = applied;
  const fields = patch ? fieldsOf(patch) : [];
  const staying = fields.filter(({ asks }) => asks !== "exist").map(({ path }) => path);
  const leaving = fieldsOf(applied.patch)
    .filter((old) => !fields.some((field) => field.asks === old.asks && equal([...field.path], [...old.path])))
    .map(({ path }) => path)
    .filter((path) => !staying.some((outer) => isWithin(path, outer)));
  // Drift that is repaired does not become the earlier value.
  const unpatched = undo(change, live, {
    forced: fields.map(({ path }) => path),
    spared: restores ? [] : leaving,
  }).object;
  const undone = restores && leaving.length > 0 ? undo(change, live, { spared: staying }) : undefined;
  const changedSince = (undone?.changedSince ?? []).filter((path) => leaving.some((field) => overlap(field, path)));

  if (undone && !equal(undone.object, live)) {
    const body = mergePatchBetween(live, patch ? mergePatch(undone.object, patch) : undone.object);
    return { request: { type: "merge", body }, unpatched, changedSince };
  }
  const isInPlace = equal(applied.patch, patch) && driftedFields(fields, change, live).length === 0;
  return { request: isInPlace ? undefined : asWritten, unpatched, changedSince };
}

/** Whether an object holds what a field asks for, in the server's spelling and with its defaults. */
export function holds(object: JsonObject, field: PatchedField): boolean {
  const live = valueAt(object, field.path);
  if (field.asks !== "value") return (live === undefined) === (field.asks === "absence");
  const value = withoutNulls(field.value);
  return equal(value, withDrift(value, live, { replacesLists: true, holdsQuantities: true }));
}
