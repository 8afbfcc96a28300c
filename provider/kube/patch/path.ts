import { formatKey } from "../fields/path.ts";
import { ITSELF, mergeKeyAt } from "../merge/merge-keys.ts";
import type { Typed } from "../object/identity.ts";
import { at, equal, isObject, type Json, objectAt, withAt } from "../object/json.ts";

/** A map's key, or the item of a list whose merge key has a value. */
export type Step = string | { key: string; value: Json };
export type Path = readonly Step[];

/** Undefined for a list that is replaced whole, as every list of a custom resource is. */
export function mergeKeyOf(typed: Typed, path: Path): string | undefined {
  return mergeKeyAt(typed, path.filter((step) => typeof step === "string").join("."));
}

export function keyValueOf(item: Json, key: string): Json | undefined {
  return key === ITSELF ? item : at(item, key);
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce<Json | undefined>((value, step) => {
    if (typeof step === "string") return at(value, step);
    return Array.isArray(value) ? value.find((item) => equal(keyValueOf(item, step.key), step.value)) : undefined;
  }, root);
}

/** A copy with `value` at a path, and with whatever leads there. Undefined removes it. */
export function withValueAt(root: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (value === undefined && valueAt(root, path) === undefined) return root;
  const old = valueAt(root, [step]);
  if (typeof step === "string") return withAt(objectAt(root), [step], withValueAt(old, rest, value));
  const item = withValueAt(isObject(old) ? old : { [step.key]: step.value }, rest, value);
  const list = Array.isArray(root) ? [...root] : [];
  list.splice(old === undefined ? list.length : list.indexOf(old), 1, ...(item === undefined ? [] : [item]));
  return list;
}

/** Whether `path` is `outer`, or lies inside it. */
export function isWithin(path: Path, outer: Path): boolean {
  return outer.every((step, index) => equal(step, path[index]));
}

export function overlap(a: Path, b: Path): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

/** As `sensitive_fields` spells it. */
export function formatPath(path: Path): string {
  const steps = path.map((step) =>
    typeof step === "string" ? formatKey(step) : `[${step.key && `${step.key}=`}${step.value}]`,
  );
  return steps.join("").replace(/^\./, "");
}
