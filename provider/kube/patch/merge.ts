import type { KubeObject } from "../object/identity.ts";
import { at, equal, isObject, type Json, listAt, mapObject, objectAt, withAt } from "../object/json.ts";
import { DELETE_FROM_LIST, isDirective, withoutDirectives } from "./fields.ts";
import { keyValueOf, mergeKeyOf, type Path } from "./path.ts";

/** What `kubectl patch` makes of an object, before defaults and admission. For where the server cannot be asked. */
export function mergePatch(object: KubeObject, patch: KubeObject): KubeObject {
  function merge(live: Json | undefined, value: Json, path: Path): Json | undefined {
    if (value === null || at(value, "$patch") === "delete") return undefined;
    if (Array.isArray(value)) return mergeList(listAt(live), value, path);
    if (!isObject(value)) return value;
    const isRetained = (key: string): boolean =>
      value.$patch !== "replace" && (value.$retainKeys === undefined || listAt(value.$retainKeys).includes(key));
    let merged = mapObject(objectAt(live), (member, key) => {
      const deleted = listAt(value, DELETE_FROM_LIST + key);
      if (!isRetained(key)) return undefined;
      return Array.isArray(member) ? member.filter((item) => !deleted.includes(item)) : member;
    });
    for (const [key, member] of Object.entries(value)) {
      if (!isDirective(key)) merged = withAt(merged, [key], merge(at(merged, key), member, [...path, key]));
    }
    return merged;
  }

  function mergeList(live: Json[], items: Json[], path: Path): Json {
    const key = mergeKeyOf(patch, path);
    if (key === undefined || items.some((item) => keyValueOf(item, key) === undefined)) return withoutDirectives(items);
    const isSame = (a: Json, b: Json): boolean => equal(keyValueOf(a, key), keyValueOf(b, key));
    const others = [...live.keys()].filter((index) => !items.some((item) => isSame(item, live[index] as Json)));
    const merged: Json[] = [];
    // As on the server: the patch's items keep its order, and each comes after the unpatched items that were before it.
    for (const item of items) {
      const positions = [...live.keys()].filter((index) => isSame(item, live[index] as Json));
      const [position = -1, ...repeats] = positions;
      const result = merge(live[position], item, path);
      if (result === undefined) continue;
      while ((others[0] ?? position) < position) merged.push(live[others.shift() as number] as Json);
      merged.push(result, ...repeats.map((index) => live[index] as Json));
    }
    return [...merged, ...others.map((index) => live[index] as Json)];
  }

  return merge(object, patch, []) as KubeObject;
}
