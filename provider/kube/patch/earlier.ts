import { fieldOwnersOf, ownersOfItem, ownersOfKey } from "../merge/managed-fields.ts";
import type { KubeObject } from "../object/identity.ts";
import { equal, type Json, type JsonObject, listAt, objectAt } from "../object/json.ts";
import { covers, isOpenMap, type NamedField } from "./fields.ts";
import { displacedBy } from "./merge.ts";
import { indexIn, isWithin, type Path, valueAt, withValueAt } from "./path.ts";

/** Not kubectl's own, so that `revert_managers` does not take a patch for an edit by hand. */
export const PATCH_MANAGER = "terraform-provider-k8s-patch";

/** What one field held before it was patched. */
export type Earlier = {
  path: Path;
  /** Undefined if the field was absent, or is not known. */
  value?: Json;
  isUnknown?: boolean;
  /** Of a list's item, its position. */
  index?: number;
  /** Of an absent field, the number of steps to the outermost structure that was absent too. */
  absentFrom?: number;
  /** The patch does not name it, but took its place. */
  isDisplaced?: boolean;
};

/** `before` need hold only what leads to the field. */
export function earlierAt(typed: KubeObject, before: JsonObject, path: Path): Earlier {
  const [value, step] = [valueAt(before, path), path.at(-1)];
  if (value !== undefined) {
    return typeof step === "object"
      ? { path, value, index: indexIn(valueAt(before, path.slice(0, -1)), step) }
      : { path, value };
  }
  // Others may come to share an open map or a list, so those are no structures.
  const isAbsentStructure = (outer: Path): boolean =>
    valueAt(before, outer) === undefined && !isOpenMap(typed, outer) && typeof path[outer.length] !== "object";
  return {
    path,
    absentFrom: path.findIndex((_, index) => isAbsentStructure(path.slice(0, index + 1))) + 1 || path.length,
  };
}

/** All that goes or returns with a field. */
export function extentOf({ path, absentFrom }: Earlier): Path {
  return path.slice(0, absentFrom);
}

/** Those of one patch's fields that lie in some others, with what cannot be restored apart from them. */
export function entangledWith(earlier: readonly Earlier[], fields: readonly NamedField[]): Earlier[] {
  const direct = earlier.filter(({ path }) => fields.some((field) => covers(field, path)));
  return earlier.filter((one) => {
    const scope = one.isDisplaced ? one.path.slice(0, -1) : extentOf(one);
    return direct.some(({ path }) => isWithin(path, scope));
  });
}

/**
 * An object with earlier values in place. A structure that came with a field goes whole, for the defaults in it, unless
 * another field manager or one of `spared` has a part in it.
 */
export function withEarlier(object: KubeObject, earlier: readonly Earlier[], spared: readonly Path[]): KubeObject {
  const isShared = (outer: Path): boolean =>
    spared.some((path) => isWithin(path, outer)) || managersAt(object, outer).some((name) => name !== PATCH_MANAGER);
  const known = earlier.filter(({ isUnknown }) => !isUnknown).sort((a, b) => (a.index ?? -1) - (b.index ?? -1));
  return known.reduce<Json | undefined>((result, one) => {
    const path = isShared(extentOf(one)) ? one.path : extentOf(one);
    const [outer, step] = [path.slice(0, -1), path.at(-1)];
    if (equal(valueAt(result, path), one.value)) return result;
    if (typeof step === "object" && one.value !== undefined && valueAt(result, path) === undefined) {
      return withValueAt(result, outer, listAt(valueAt(result, outer)).toSpliced(one.index ?? 0, 0, one.value));
    }
    const restored = withValueAt(result, path, one.value);
    if (typeof step !== "string") return restored;
    // The patched value may have brought defaults that the earlier one excludes.
    const displaced = displacedBy(object, outer, { [step]: one.value ?? null }, objectAt(valueAt(restored, outer)));
    return displaced.reduce((rest, key) => withValueAt(rest, [...outer, key], undefined), restored);
  }, object) as KubeObject;
}

function managersAt(object: KubeObject, path: Path): string[] {
  const owners = path.reduce<ReturnType<typeof ownersOfKey>>(
    (outer, step, index) =>
      typeof step === "string"
        ? ownersOfKey(outer, step)
        : ownersOfItem(outer, valueAt(object, path.slice(0, index + 1)) ?? null),
    fieldOwnersOf(object),
  );
  return owners.map(({ manager }) => manager);
}
