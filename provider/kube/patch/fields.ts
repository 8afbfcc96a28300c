import { ITSELF } from "../merge/merge-keys.ts";
import type { KubeObject } from "../object/identity.ts";
import { at, isEmpty, isObject, type Json, listAt, mapObject, objectAt, stringify } from "../object/json.ts";
import { isBuiltIn } from "../object/kinds.ts";
import { keyValueOf, mergeKeyOf, type Path } from "./path.ts";

/** What one part of a patch asks for. A field that is only to `exist`, such as `emptyDir: {}`, may hold anything. */
export type PatchedField = { path: Path; asks: "value" | "exist"; value: Json } | { path: Path; asks: "absence" };

export const DELETE_FROM_LIST = "$deleteFromPrimitiveList/";

/** The keys of a strategic merge patch that are instructions, not fields. */
export function isDirective(key: string): boolean {
  return /^\$(?:patch$|retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/.test(key);
}

/** The smallest fields that a patch sets or removes. */
export function fieldsOf(patch: KubeObject): PatchedField[] {
  function inValue(value: Json, path: Path): PatchedField[] {
    if (value === null || at(value, "$patch") === "delete") return [{ path, asks: "absence" }];
    const whole: PatchedField[] = [{ path, asks: "value", value: withoutDirectives(value) }];
    if (Array.isArray(value)) return inList(value, path) ?? whole;
    if (!isObject(value) || value.$patch === "replace" || value.$retainKeys !== undefined) return whole;
    const step = path.at(-1);
    const inner = inMap(value, path, typeof step === "object" ? [step.key] : []);
    return inner.length > 0 ? inner : [{ path, asks: "exist", value }];
  }

  function inMap(map: Json, path: Path, identity: string[]): PatchedField[] {
    return Object.entries(objectAt(map)).flatMap(([key, member]): PatchedField[] => {
      if (!isDirective(key)) return identity.includes(key) ? [] : inValue(member, [...path, key]);
      const list = [...path, key.slice(DELETE_FROM_LIST.length)];
      const items = key.startsWith(DELETE_FROM_LIST) ? listAt(member) : [];
      return items.map((value) => ({ path: [...list, { key: ITSELF, value }], asks: "absence" }));
    });
  }

  function inList(list: Json[], path: Path): PatchedField[] | undefined {
    const key = mergeKeyOf(patch, path);
    if (key === undefined) return undefined;
    const values = list.flatMap((item) => keyValueOf(item, key) ?? []);
    // A list is one field if a key repeats or an item has none, as `$patch: replace` does.
    if (new Set(values.map(stringify)).size < list.length) return undefined;
    return list.flatMap((item, index) => inValue(item, [...path, { key, value: values[index] as Json }]));
  }

  const fields = [
    ...inMap(patch.metadata, ["metadata"], ["name", "namespace"]),
    ...inMap(patch, [], ["apiVersion", "kind", "metadata"]),
  ];
  // The server stores no empty `annotations` or `data`, so these ask for nothing.
  return fields.filter((field) => !(field.asks === "exist" && isOpenMap(patch, field.path)));
}

/** Whether a map's keys are unrelated to each other. The server drops such a map when it is empty. */
export function isOpenMap(typed: KubeObject, path: Path): boolean {
  const name = String(path.at(-1));
  if (path.at(-2) === "metadata") return name === "labels" || name === "annotations";
  return isBuiltIn(typed) && /^(?:data|binaryData|nodeSelector|limits|requests|hard|parameters)$/.test(name);
}

export function withoutDirectives(value: Json): Json {
  if (Array.isArray(value)) {
    const isInstruction = (item: Json): boolean =>
      at(item, "$patch") === "delete" || (at(item, "$patch") !== undefined && isEmpty(withoutDirectives(item)));
    return value.filter((item) => !isInstruction(item)).map(withoutDirectives);
  }
  if (!isObject(value)) return value;
  return mapObject(value, (member, key) => (isDirective(key) ? undefined : withoutDirectives(member)));
}
