import { counterpartsIn, formatKey, itemKeyOf } from "../fields/path.ts";
import { at, isEmpty, isObject, type Json, stringify } from "../object/json.ts";
import { hunksOf } from "./hunks.ts";

/** Stands for a value that a chart makes up as it renders. As a key, it stands for keys that it makes up. */
export const GENERATED = "(generated)";

export interface Difference {
  path: string;
  before?: Json;
  after?: Json;
  /** `before` and `after` are the names of a list's items, whose order changes. */
  isOrder?: boolean;
}

type Member = [step: string, before: Json | undefined, after: Json | undefined];

/** Every place in which two versions of a value differ. A generated value differs from whatever stood there. */
export function differencesOf(before: Json | undefined, after: Json | undefined, path = ""): Difference[] {
  if (after === GENERATED) return [{ path, before, after }];
  if (typeof after !== "object" && before === after) return [];
  const within = (members: Member[]): Difference[] =>
    members.flatMap(([step, one, other]) => differencesOf(one, other, path ? path + step : step.replace(/^\./, "")));

  if ((isObject(before) && isObject(after)) || isWholeTable(before, after) || isWholeTable(after, before)) {
    return within(entriesOf(before, after));
  }
  if (!Array.isArray(before) || !Array.isArray(after)) return before === after ? [] : [{ path, before, after }];
  const itemKey = sharedItemKeyOf(before, after);
  if (itemKey === undefined) return within(alignedItemsOf(before, after));
  return [...within(namedItemsOf(before, after, itemKey)), ...reorderingOf(before, after, itemKey, path)];
}

/** A map of strings that comes or goes is named key by key, so that a new label reads the same on every object. */
function isWholeTable(map: Json | undefined, other: Json | undefined): boolean {
  if (other !== undefined || !isObject(map) || isEmpty(map) || "name" in map || GENERATED in map) return false;
  return Object.values(map).every((value) => typeof value === "string");
}

function entriesOf(before: Json | undefined, after: Json | undefined): Member[] {
  const hasGeneratedKeys = at(after, GENERATED) !== undefined;
  const keys = Object.keys(hasGeneratedKeys ? Object(after) : { ...Object(before), ...Object(after) }).sort();
  return keys.map((key) =>
    key === GENERATED && hasGeneratedKeys
      ? [".*", GENERATED, GENERATED]
      : [formatKey(key), at(before, key), at(after, key)],
  );
}

function sharedItemKeyOf(before: Json[], after: Json[]): string | undefined {
  const [itemKey, other = itemKey] = [before, after]
    .filter((list) => list.length > 0)
    .map((list) => itemKeyOf(list) ?? "");
  if (!itemKey || itemKey !== other) return undefined;
  const isName = (name: Json | undefined): boolean => typeof name !== "object" && name !== GENERATED;
  return [...before, ...after].every((item) => isName(at(item, itemKey))) ? itemKey : undefined;
}

function namedItemsOf(before: Json[], after: Json[], itemKey: string): Member[] {
  const [inBefore, inAfter] = [counterpartsIn(before, itemKey), counterpartsIn(after, itemKey)];
  const items = [...before, ...after.filter((item) => inBefore(item, 0) === undefined)];
  return items.map((item) => [`[${itemKey}=${at(item, itemKey)}]`, inBefore(item, 0), inAfter(item, 0)]);
}

/** Order matters: init containers run in it, and a variable sees only those before it. */
function reorderingOf(before: Json[], after: Json[], itemKey: string, path: string): Difference[] {
  const staying = (list: Json[], other: Json[]): Json[] => {
    const names = new Set(other.map((item) => at(item, itemKey)));
    return list.map((item) => at(item, itemKey) ?? null).filter((name) => names.has(name));
  };
  const [was, is] = [staying(before, after), staying(after, before)];
  return was.every((name, index) => name === is[index]) ? [] : [{ path, before: was, after: is, isOrder: true }];
}

/** Items without names, such as arguments and rules. One that goes has its old position, any other its new. */
function alignedItemsOf(before: Json[], after: Json[]): Member[] {
  const members: Member[] = [];
  let [from, to] = [0, 0];
  const pairUntil = (beforeEnd: number, afterEnd: number): void => {
    while (from < beforeEnd || to < afterEnd) {
      const step = `[${to < afterEnd ? to : from}]`;
      members.push([step, from < beforeEnd ? before[from++] : undefined, to < afterEnd ? after[to++] : undefined]);
    }
  };
  for (const hunk of hunksOf(before.map(stringify), after.map(stringify))) {
    pairUntil(hunk.before, hunk.after);
    pairUntil(hunk.beforeEnd, hunk.afterEnd);
  }
  pairUntil(before.length, after.length);
  return members;
}
