import { at, equal, isObject, type Json } from "../object/json.ts";
import { counterpartsIn, formatKey, itemKeyOf } from "./path.ts";

/** One field that is added, changed or removed. */
export interface FieldChange {
  /** In the syntax of a field. It holds no values but the names of list items. */
  path: string;
  before: Json | undefined;
  after: Json | undefined;
}

/** Where one version of an object differs from another. */
export function fieldChanges(before: Json | undefined, after: Json | undefined, path = ""): FieldChange[] {
  if (equal(before, after)) return [];
  const members = membersOf(before, after);
  if (members.length === 0) return [{ path, before, after }];
  return members.flatMap(([step, one, other]) => fieldChanges(one, other, (path + step).replace(/^\./, "")));
}

type Member = [step: string, before: Json | undefined, after: Json | undefined];

function membersOf(a: Json | undefined, b: Json | undefined): Member[] {
  // A map that goes is named key by key, but an item or a structure in it as one.
  const isFlat = (map: Json | undefined): boolean =>
    isObject(map) && Object.values(map).every((value) => typeof value === "string") && !("name" in map);
  if ((isObject(a) && isObject(b)) || (b === undefined && isFlat(a))) {
    return Object.keys({ ...Object(a), ...Object(b) }).map((key) => [formatKey(key), at(a, key), at(b, key)]);
  }
  const itemKey = Array.isArray(a) && (b === undefined || Array.isArray(b)) ? itemKeyOf(a) : undefined;
  const [before, after] = [a as Json[], (b ?? []) as Json[]];
  if (itemKey === undefined || !after.every((item) => at(item, itemKey) !== undefined)) return [];
  const [inBefore, inAfter] = [counterpartsIn(before, itemKey), counterpartsIn(after, itemKey)];
  const items = [...before, ...after.filter((item) => inBefore(item, 0) === undefined)];
  return items.map((item) => [`[${itemKey}=${at(item, itemKey)}]`, inBefore(item, 0), inAfter(item, 0)]);
}
