import { keyedListBy } from "../merge/merge-rules.ts";
import type { KubeObject } from "../object/identity.ts";
import { at, equal, isEmpty, isObject, type Json, listAt, objectAt, withAt } from "../object/json.ts";
import type { Change } from "./change.ts";
import { isOpenMap } from "./fields.ts";
import { isWithin, mergeKeyOf, overlap, type Path, stepTo } from "./path.ts";

export interface UndoOptions {
  /** Fields to leave as they are. */
  spared?: readonly Path[];
  /** Fields that get their earlier value even if someone has changed them since. */
  forced?: readonly Path[];
}

export interface Undone {
  object: KubeObject;
  /** Where someone else's later change stays. */
  changedSince: Path[];
}

type Value = Json | undefined;

/** The live object without a change: a three-way merge, in which what others have done since wins. */
export function undo(change: Change, object: KubeObject, { spared = [], forced = [] }: UndoOptions = {}): Undone {
  const changedSince: Path[] = [];

  function undoValue(before: Value, after: Value, live: Value, path: Path): Value {
    if (equal(before, after) || spared.some((field) => isWithin(path, field))) return live;
    const holdsSpared = spared.some((field) => isWithin(field, path));
    // Of a map that is there before and after, a Change holds only some keys, so it cannot be compared whole.
    const wasEdited = isObject(before) && isObject(after);
    if (!wasEdited && !holdsSpared && equal(live, after)) return before;
    if (!wasEdited && equal(live, before)) return live;

    const values = [before, after, live].filter((value) => value !== undefined);
    const key = values.every(Array.isArray) ? mergeKeyOf(object, path) : undefined;
    if (key !== undefined)
      return unlessEmptied(undoList(listAt(before), listAt(after), listAt(live), path, key), before, live);
    // Half of a list item that the patch added, or of a structure that is gone, would not be valid.
    const isAddedItem = before === undefined && typeof path.at(-1) === "object" && !holdsSpared;
    const isDivisible = isOpenMap(object, path) || (after !== undefined && live !== undefined && !isAddedItem);
    if (values.every(isObject) && isDivisible) return unlessEmptied(undoMap(before, after, live, path), before, live);

    if (!wasEdited && (equal(live, after) || forced.some((field) => overlap(field, path)))) return before;
    changedSince.push(path);
    return live;
  }

  function undoMap(before: Value, after: Value, live: Value, path: Path): Json {
    const step = path.at(-1);
    let map = objectAt(live);
    for (const key of new Set([...Object.keys(objectAt(before)), ...Object.keys(objectAt(after))])) {
      if (typeof step === "object" && at(step.id, key) !== undefined) continue;
      map = withAt(map, [key], undoValue(at(before, key), at(after, key), at(live, key), [...path, key]));
    }
    return map;
  }

  function undoList(before: Json[], after: Json[], live: Json[], path: Path, key: string): Json[] {
    const [old, written, now] = [byId(before, key), byId(after, key), byId(live, key)];
    // If nobody has added, removed or moved an item since, the earlier order returns too.
    const isAsLeft = equal([...now.keys()], [...written.keys()]) && spared.length === 0;
    const ids = isAsLeft ? interleave([...old.keys()], [...now.keys()]) : interleave([...now.keys()], [...old.keys()]);
    return ids.flatMap((id) => {
      const step = stepTo(now.get(id) ?? old.get(id) ?? null, key);
      const item = undoValue(old.get(id), written.get(id), now.get(id), [...path, step]);
      return item === undefined ? [] : [item];
    });
  }

  return { object: undoMap(change.before, change.after, object, []) as KubeObject, changedSince };
}

/** A map or list that is left empty goes, unless the patch found it empty. Another patch may have made it. */
function unlessEmptied(result: Json, before: Value, live: Value): Value {
  if (!isEmpty(result)) return result;
  if (isEmpty(live)) return before === undefined ? undefined : live;
  return before !== undefined && isEmpty(before) ? result : undefined;
}

/** An id may repeat, as a variable's name does. */
function byId(list: Json[], key: string): Map<string, Json> {
  const items = new Map<string, Json>();
  for (const item of list) {
    let id = keyedListBy(key).idOf(item);
    while (items.has(id)) id += "'";
    items.set(id, item);
  }
  return items;
}

/** `ids`, with each id that only `more` has put after the one that it follows there. */
function interleave(ids: string[], more: string[]): string[] {
  const all = [...ids];
  more.forEach((id, index) => {
    if (!all.includes(id)) all.splice(all.indexOf(more[index - 1] ?? "") + 1, 0, id);
  });
  return all;
}
