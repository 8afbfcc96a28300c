import { displacedAt, keyedListBy } from "../merge/merge-rules.ts";
import type { Gap } from "../merge/merger.ts";
import type { KubeObject } from "../object/identity.ts";
import {
  at,
  equal,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapObject,
  objectAt,
  withAt,
  withoutNulls,
} from "../object/json.ts";
import { isBuiltIn } from "../object/kinds.ts";
import { DELETE_FROM_LIST, isDirective, withoutDirectives } from "./fields.ts";
import { keyValueOf, mergeKeyOf, type Path, placeOf, stepTo } from "./path.ts";

/** Why `kubectl patch` alone would not do what a patch says. */
export type PatchGap =
  Extract<Gap, "a merge key repeats" | "fields exclude each other"> | "a new item would come first";

export interface Merged {
  object: KubeObject;
  /** With none, `object` is what `kubectl patch` makes, before defaults and admission. */
  gaps: Set<PatchGap>;
  /** What the patch does not name, but must go to make room for it. */
  displaced: Path[];
}

/** An object with a patch, by the merge rules of a manifest. It is sent only as a repair, or together with an undo. */
export function mergePatch(object: KubeObject, patch: KubeObject): Merged {
  const gaps = new Set<PatchGap>();
  const displaced: Path[] = [];

  function merge(live: Json | undefined, value: Json, path: Path, order?: Json): Json | undefined {
    if (value === null || at(value, "$patch") === "delete") return undefined;
    if (Array.isArray(value)) return mergeList(listAt(live), value, path, order);
    if (!isObject(value)) return value;
    const isRetained = (key: string): boolean =>
      value.$patch !== "replace" && (value.$retainKeys === undefined || listAt(value.$retainKeys).includes(key));
    let merged = mapObject(objectAt(live), (member, key) => {
      const deleted = listAt(value, DELETE_FROM_LIST + key);
      if (!isRetained(key)) return undefined;
      return Array.isArray(member) ? member.filter((item) => !deleted.includes(item)) : member;
    });
    for (const [key, member] of Object.entries(value)) {
      if (isDirective(key)) continue;
      merged = withAt(
        merged,
        [key],
        merge(at(merged, key), member, [...path, key], at(value, `$setElementOrder/${key}`)),
      );
    }
    for (const key of displacedBy(patch, path, value, merged)) {
      merged = withAt(merged, [key], undefined);
      displaced.push([...path, key]);
    }
    return merged;
  }

  function mergeList(live: Json[], items: Json[], path: Path, order: Json | undefined): Json {
    const key = mergeKeyOf(patch, path);
    if (key === undefined || items.some((item) => keyValueOf(item, key) === undefined)) return withoutDirectives(items);
    const { idOf, clash } = keyedListBy(key);
    const all = [...live, ...items];
    if (new Set(all.map((item) => keyValueOf(item, key))).size < new Set(all.map(idOf)).size)
      gaps.add("a merge key repeats");
    const positionOf = (item: Json): number => live.findIndex((one) => idOf(one) === idOf(item));
    const staying = items.filter((item) => at(item, "$patch") !== "delete");
    const others = live.filter((one) => {
      if (items.some((item) => idOf(item) === idOf(one))) return false;
      // A port that takes another's name takes its place. Two without names are the server's to refuse.
      if (!at(one, "name") || !staying.some((item) => clash?.(item, one))) return true;
      displaced.push([...path, stepTo(one, key)]);
      return false;
    });

    // The patch's items keep its order. A new one goes as far back as that allows, since it may refer to the others.
    const merged: Json[] = [];
    for (const [index, item] of staying.entries()) {
      const next =
        staying
          .slice(index)
          .map(positionOf)
          .find((position) => position >= 0) ?? live.length;
      const ahead = others.splice(0, others.filter((one) => live.indexOf(one) < next).length);
      if (ahead.length > 0 && positionOf(item) < 0 && order === undefined) gaps.add("a new item would come first");
      const [old, ...repeats] = live.filter((one) => idOf(one) === idOf(item));
      merged.push(...ahead, merge(old, item, [...path, stepTo(item, key)]) as Json, ...repeats);
    }
    return inOrder([...merged, ...others], listAt(order), key);
  }

  const merged = merge(object, patch, []) as KubeObject;
  if (displaced.length > 0) gaps.add("fields exclude each other");
  return { object: merged, gaps, displaced };
}

/** The keys of a map that cannot stay once `changes` have been merged into it. */
export function displacedBy(typed: KubeObject, path: Path, changes: JsonObject, merged: JsonObject): string[] {
  const declared = objectAt(withoutNulls(withoutDirectives(changes)));
  const removed = mapObject(changes, (value) => (value === null ? true : undefined));
  const keys = isBuiltIn(typed) ? displacedAt(placeOf(path), declared, removed, merged) : [];
  return keys.filter((key) => at(merged, key) !== undefined && at(declared, key) === undefined);
}

/** Sorts the items that `$setElementOrder` names, among the places that they have. */
function inOrder(list: Json[], order: Json[], key: string): Json[] {
  const rankOf = (item: Json): number => order.findIndex((one) => equal(keyValueOf(one, key), keyValueOf(item, key)));
  const sorted = list.filter((item) => rankOf(item) >= 0).sort((a, b) => rankOf(a) - rankOf(b));
  return list.map((item) => (rankOf(item) < 0 ? item : (sorted.shift() as Json)));
}
