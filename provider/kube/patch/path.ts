import { formatKey } from "../fields/path.ts";
import { ITSELF, mergeKeyAt } from "../merge/merge-keys.ts";
import { keyedListBy } from "../merge/merge-rules.ts";
import type { Typed } from "../object/identity.ts";
import { at, equal, isObject, type Json, listAt, mapObject, objectAt, withAt } from "../object/json.ts";

/** An item of a list with the merge key `key`. `id` is the part of the item that tells it from the others. */
export type ItemStep = { key: string; id: Json };
/** Each step is a map's key or a list's item. */
export type Path = (string | ItemStep)[];

/** Undefined for a list that is replaced whole, as every list of a custom resource is. */
export function mergeKeyOf(typed: Typed, path: Path): string | undefined {
  return mergeKeyAt(typed, path.filter((step) => typeof step === "string").join("."));
}

export function keyValueOf(item: Json, key: string): Json | undefined {
  return key === ITSELF ? item : at(item, key);
}

export function stepTo(item: Json, key: string): ItemStep {
  const { idOf } = keyedListBy(key);
  if (!isObject(item)) return { key, id: item };
  const identifies = (field: string): boolean => idOf(withAt(item, [field], undefined)) !== idOf(item);
  return { key, id: mapObject(item, (value, field) => (identifies(field) ? value : undefined)) };
}

/** The position of an item in a list, or -1. */
export function indexIn(list: Json | undefined, { key, id }: ItemStep): number {
  const { idOf } = keyedListBy(key);
  return listAt(list).findIndex((item) => idOf(item) === idOf(id));
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce(
    (value, step) => (typeof step === "string" ? at(value, step) : listAt(value)[indexIn(value, step)]),
    root,
  );
}

/** A copy with `value` at a path, and with whatever leads there. Undefined removes it. A new item goes last. */
export function withValueAt(root: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (value === undefined && valueAt(root, path) === undefined) return root;
  if (typeof step === "string") return withAt(objectAt(root), [step], withValueAt(at(root, step), rest, value));
  const [list, index] = [listAt(root), indexIn(root, step)];
  const item = withValueAt(list[index] ?? step.id, rest, value);
  return list.toSpliced(index < 0 ? list.length : index, 1, ...(item === undefined ? [] : [item]));
}

/** Whether `path` is `outer`, or lies inside it. */
export function isWithin(path: Path, outer: Path): boolean {
  return outer.every((step, index) => equal(step, path[index]));
}

export function overlap(a: Path, b: Path): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

/** As the merge rules spell it: `.spec.containers[].env`. */
export function placeOf(path: Path): string {
  return path.map((step) => (typeof step === "string" ? `.${step}` : "[]")).join("");
}

/** For people: `spec.containers[name=main].image`. */
export function formatPath(path: Path): string {
  const formatId = (id: Json): string =>
    isObject(id)
      ? Object.entries(id)
          .map((pair) => pair.join("="))
          .sort()
          .join(",")
      : String(id);
  const steps = path.map((step) => (typeof step === "string" ? formatKey(step) : `[${formatId(step.id)}]`));
  return steps.join("").replace(/^\./, "");
}
