import { withDrift } from "../fields/compare.ts";
import { ITSELF } from "../merge/merge-keys.ts";
import type { KubeObject } from "../object/identity.ts";
import {
  at,
  equal,
  isEmpty,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapObject,
  objectAt,
  stringify,
  withoutNulls,
} from "../object/json.ts";
import { isBuiltIn } from "../object/kinds.ts";
import { isWithin, keyValueOf, mergeKeyOf, type Path, stepTo, valueAt } from "./path.ts";

/** What one part of a patch asks for. A field that is only to `exist`, such as `emptyDir: {}`, may hold anything. */
export type PatchedField = { path: Path; asks: "value" | "exist"; value: Json } | { path: Path; asks: "absence" };

/** A field without its value. */
export type NamedField = Pick<PatchedField, "path" | "asks">;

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
    const inner = inMap(value, path, typeof step === "object" ? Object.keys(objectAt(step.id)) : []);
    return inner.length > 0 ? inner : [{ path, asks: "exist", value }];
  }

  function inMap(map: Json, path: Path, identity: string[]): PatchedField[] {
    return Object.entries(objectAt(map)).flatMap(([key, member]): PatchedField[] => {
      if (!isDirective(key)) return identity.includes(key) ? [] : inValue(member, [...path, key]);
      const list = [...path, key.slice(DELETE_FROM_LIST.length)];
      const items = key.startsWith(DELETE_FROM_LIST) ? listAt(member) : [];
      return items.map((value) => ({ path: [...list, stepTo(value, ITSELF)], asks: "absence" }));
    });
  }

  function inList(list: Json[], path: Path): PatchedField[] | undefined {
    const key = mergeKeyOf(patch, path);
    if (key === undefined) return undefined;
    const steps = list.flatMap((item) => (keyValueOf(item, key) === undefined ? [] : stepTo(item, key)));
    // A list is one field if an item repeats or has no key, as `$patch: replace` does.
    if (new Set(steps.map(stringify)).size < list.length) return undefined;
    return steps.flatMap((step, index) => inValue(list[index] as Json, [...path, step]));
  }

  const fields = [
    ...inMap(patch.metadata, ["metadata"], ["name", "namespace"]),
    ...inMap(patch, [], ["apiVersion", "kind", "metadata"]),
  ];
  // The server stores no empty `annotations` or `data`, so these ask for nothing.
  return fields.filter((field) => !(field.asks === "exist" && isOpenMap(patch, field.path)));
}

/** Whether a field decides what lies at a path. */
export function covers(field: NamedField, path: Path): boolean {
  return field.asks === "exist" ? equal(field.path, path) : isWithin(path, field.path);
}

/** Whether an object holds what a field asks for, in the server's spelling and with its defaults. */
export function holds(object: JsonObject, field: PatchedField): boolean {
  const live = valueAt(object, field.path);
  if (field.asks !== "value") return (live === undefined) === (field.asks === "absence");
  const value = withoutNulls(field.value);
  return equal(value, withDrift(value, live, { replacesLists: true, holdsQuantities: true }));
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
