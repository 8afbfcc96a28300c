import { at, equal, isEmpty, isObject, type Json, listAt, mapObject, objectAt } from "../object/json.ts";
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

/** The part of a masked document in which the document differs from an earlier one. Items keep what names them. */
export function changedPartOf(masked: Json, document: Json | undefined, earlier: Json | undefined): Json | undefined {
  if (document !== undefined && equal(document, earlier)) return undefined;
  if (isObject(masked) && isObject(earlier)) {
    const part = mapObject(masked, (value, key) => changedPartOf(value, at(document, key), at(earlier, key)));
    return isEmpty(part) ? undefined : part;
  }
  const itemKey = Array.isArray(document) && Array.isArray(earlier) ? itemKeyOf(document) : undefined;
  if (itemKey === undefined || !Array.isArray(masked) || masked.length !== listAt(document).length) return masked;
  const inEarlier = counterpartsIn(earlier, itemKey);
  const items = masked.flatMap((item, index) => {
    const own = listAt(document)[index] ?? null;
    const part = changedPartOf(item, own, inEarlier(own, index));
    return part === undefined ? [] : [{ [itemKey]: at(item, itemKey) ?? null, ...objectAt(part) }];
  });
  return items.length > 0 ? items : undefined;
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
