import { at, equal, isObject, type Json } from "./json.ts";
import { counterpartsIn, itemKeyOf } from "./path.ts";

/** Paths, in the syntax of a field. They hold no values but the names of list items. */
export interface FieldChanges {
  added: string[];
  changed: string[];
  removed: string[];
}

/** Where one version of an object differs from another. */
export function fieldChanges(before: Json, after: Json): FieldChanges {
  const changes: FieldChanges = { added: [], changed: [], removed: [] };
  const compare = (a: Json | undefined, b: Json | undefined, path: string): void => {
    if (equal(a, b)) return;
    const members = membersOf(a, b);
    if (members.length === 0) changes[a === undefined ? "added" : b === undefined ? "removed" : "changed"].push(path);
    for (const [step, one, other] of members) compare(one, other, (path + step).replace(/^\./, ""));
  };
  compare(before, after, "");
  return changes;
}

type Member = [step: string, before: Json | undefined, after: Json | undefined];

function membersOf(a: Json | undefined, b: Json | undefined): Member[] {
  // A map that goes is named key by key, but an item or a structure in it as one.
  const isFlat = (map: Json | undefined): boolean =>
    isObject(map) && Object.values(map).every((value) => typeof value === "string") && !("name" in map);
  if ((isObject(a) && isObject(b)) || (b === undefined && isFlat(a))) {
    const stepTo = (key: string): string => (/^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);
    return Object.keys({ ...Object(a), ...Object(b) }).map((key) => [stepTo(key), at(a, key), at(b, key)]);
  }
  const itemKey = Array.isArray(a) && (b === undefined || Array.isArray(b)) ? itemKeyOf(a) : undefined;
  const [before, after] = [a as Json[], (b ?? []) as Json[]];
  if (itemKey === undefined || !after.every((item) => at(item, itemKey) !== undefined)) return [];
  const [inBefore, inAfter] = [counterpartsIn(before, itemKey), counterpartsIn(after, itemKey)];
  const items = [...before, ...after.filter((item) => inBefore(item, 0) === undefined)];
  return items.map((item) => [`[${itemKey}=${at(item, itemKey)}]`, inBefore(item, 0), inAfter(item, 0)]);
}
