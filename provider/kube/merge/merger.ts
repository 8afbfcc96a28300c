import { advance, coversWhole, type Step } from "../fields/path.ts";
import type { Typed } from "../object/identity.ts";
import {
  at,
  equal,
  isEmpty,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  put,
  withoutNulls,
} from "../object/json.ts";
import { isBuiltIn } from "../object/kinds.ts";
import { LAST_APPLIED, LAST_APPLIED_KEYS } from "../object/last-applied.ts";
import { isMark } from "../object/marks.ts";
import { isPatchMark } from "../object/patch-marks.ts";
import { RESTARTED_AT } from "../object/restart.ts";
import { type FieldOwner, ownersOfItem, ownersOfKey } from "./managed-fields.ts";
import { displacedAt, isSharedMap, type KeyedList, keyedListAt } from "./merge-rules.ts";

/** Why kubectl apply alone would not bring an object to its content. */
export type Gap =
  | "a merge key repeats"
  | "fields exclude each other"
  | "others' entries would go"
  | "an integer would be rounded"
  | "a field that left would stay"
  | "an addition is reverted";

export interface MergeRules {
  /** "forced" is server-side apply that stands in for client-side apply, and so yields to no manager. */
  mode: "client-side" | "server-side" | "forced";
  /** Whether an entry of `managedFields` comes from this resource's writes. */
  isOwn: (owner: FieldOwner) => boolean;
  /** Whether it is the entry that the coming server-side apply replaces. */
  isReplaced: (owner: FieldOwner) => boolean;
  /** Whether what it has added is to go. */
  isReverted: (owner: FieldOwner) => boolean;
  /** Paths at which live values stay. */
  unmanaged: readonly Step[][];
}

/** Three versions of one value, and where it lies. */
interface Cursor<T extends Json | undefined = Json | undefined> {
  previous: Json | undefined;
  declared: Json | undefined;
  live: T;
  place: string;
  owners: readonly FieldOwner[];
  unmanaged: readonly Step[][];
}

/** Annotations that `revert_managers` leaves alone, whoever wrote them. */
const NEVER_REVERTED = [LAST_APPLIED, LAST_APPLIED_KEYS, RESTARTED_AT];

/** The walk behind `intendedMerge`. It builds the merged value, and notes on the way where kubectl would fall short. */
export class Merger {
  readonly gaps = new Set<Gap>();
  readonly retained: string[] = [];
  isContested = false;
  private readonly isBuiltIn: boolean;

  constructor(
    private readonly rules: MergeRules,
    private readonly typed: Typed,
  ) {
    this.isBuiltIn = isBuiltIn(typed);
  }

  map({ previous, declared, live, place, owners, unmanaged }: Cursor<JsonObject>): JsonObject {
    const merged: JsonObject = {};
    for (const key of new Set([...Object.keys(live), ...Object.keys(objectAt(declared))])) {
      const member = this.value({
        previous: at(previous, key),
        declared: at(declared, key),
        live: at(live, key),
        place: `${place}.${key}`,
        owners: isMark(key) || isPatchMark(key) || NEVER_REVERTED.includes(key) ? [] : ownersOfKey(owners, key),
        unmanaged: advance(unmanaged, live, key, at(live, key) ?? null),
      });
      if (member !== undefined) put(merged, key, member);
    }
    const displaced = this.isBuiltIn ? displacedAt(place, objectAt(declared), objectAt(previous), merged) : [];
    for (const key of displaced.filter((one) => at(merged, one) !== undefined && at(declared, one) == null)) {
      delete merged[key];
      this.gaps.add("fields exclude each other");
    }
    return merged;
  }

  private value(cursor: Cursor): Json | undefined {
    const { previous, declared, live, owners } = cursor;
    if (declared === undefined || declared === null) {
      if (live === undefined) return undefined;
      const present = { ...cursor, live };
      return declared === undefined && previous === undefined ? this.undeclared(present) : this.leaving(present);
    }
    const isHeldByOthers = owners.some((owner) => !this.rules.isOwn(owner) && isEmpty(owner.fields));
    if (isHeldByOthers && !equal(declared, live)) this.isContested = true;
    const merged = live !== undefined && typeof declared === "object" ? this.members({ ...cursor, live }) : undefined;
    if (merged !== undefined) return merged;
    // kubectl computes a custom resource's patch with floating-point numbers.
    if (!this.isBuiltIn && holdsLongInteger(declared)) this.clientSideGap("an integer would be rounded");
    return Array.isArray(declared) ? declared : withoutNulls(declared);
  }

  /** Merges a map or a keyed list member by member. Undefined for a value that is replaced whole. */
  private members(cursor: Cursor<Json>): Json | undefined {
    const { live, declared, place } = cursor;
    if (isObject(live)) return Array.isArray(declared) ? undefined : this.map({ ...cursor, live });
    const rule = Array.isArray(live) && !isObject(declared) ? keyedListAt(this.typed, place) : undefined;
    return rule && this.list({ ...cursor, live: live as Json[] }, rule);
  }

  /** A value that has left the content, or is declared null. */
  private leaving(cursor: Cursor<Json>): Json | undefined {
    const { live, place, owners } = cursor;
    const rest = Array.isArray(live) || isSharedMap(place) ? this.members(cursor) : undefined;
    if (rest !== undefined) {
      if (isEmpty(withoutNulls(rest))) return undefined;
      this.clientSideGap("others' entries would go");
      return rest;
    }
    return this.isRemoved(owners, place) ? undefined : live;
  }

  /** Server-side apply removes only what no other manager owns. */
  private isRemoved(owners: readonly FieldOwner[], place: string): boolean {
    const { mode, isOwn, isReplaced } = this.rules;
    if (mode === "client-side" || owners.every(isReplaced)) return true;
    if (mode === "server-side" && !owners.every(isOwn)) {
      this.retained.push(place.slice(1));
      return false;
    }
    this.gaps.add("a field that left would stay");
    return true;
  }

  /** A value that no version of the content has. It stays, unless all its owners give it up. */
  private undeclared(cursor: Cursor<Json>): Json | undefined {
    const { live, place, owners, unmanaged } = cursor;
    const { isOwn, isReplaced, isReverted } = this.rules;
    const keepers = owners.filter((owner) => !isReplaced(owner) && !isReverted(owner));
    if (keepers.length === owners.length || coversWhole(unmanaged)) return live;
    const isItem = place.endsWith("[]");
    const isDivisible = !isItem && isObject(live) && (isSharedMap(place) || unmanaged.length > 0);
    if (keepers.length === 0 && !isDivisible) {
      if (owners.some(isReverted)) this.gaps.add("an addition is reverted");
      return undefined;
    }
    // Taking a field out of a structure that a controller has added could leave it invalid.
    if (isItem || (isObject(live) && !isDivisible && !keepers.every(isOwn))) return live;
    const rest = this.members(cursor) ?? live;
    return keepers.length === 0 && isEmpty(rest) ? undefined : rest;
  }

  private list(cursor: Cursor<Json[]>, { idOf, clash }: KeyedList): Json[] {
    const { live, place, owners, unmanaged } = cursor;
    const [previous, declared] = [listAt(cursor.previous), listAt(cursor.declared)];
    const repeats = (items: Json[]): boolean => new Set(items.map(idOf)).size < items.length;
    if ([previous, declared, live].some(repeats)) this.gaps.add("a merge key repeats");
    const cursorAt = (index: number): Omit<Cursor, "previous" | "declared"> => {
      const item = live[index];
      if (item === undefined) return { live: item, place: `${place}[]`, owners: [], unmanaged: [] };
      const inner = { owners: ownersOfItem(owners, item), unmanaged: advance(unmanaged, live, index, item) };
      return { live: item, place: `${place}[]`, ...inner };
    };

    // Where an id repeats, the nth item with it is paired with the nth in each other version.
    const [nextPrevious, nextLive] = [indexesBy(previous, idOf), indexesBy(live, idOf)];
    const liveIndexes = declared.map((item) => nextLive.get(idOf(item))?.shift() ?? -1);
    const groups = declared.map((item, position): Json[] => {
      const before = previous[nextPrevious.get(idOf(item))?.shift() ?? -1];
      return [this.value({ ...cursorAt(liveIndexes[position] ?? -1), previous: before, declared: item }) ?? null];
    });

    // Others' items keep their place after the declared item that they follow.
    const first: Json[] = [];
    const declaredIds = new Set(declared.map(idOf));
    let group = first;
    for (const [index, item] of live.entries()) {
      group = groups[liveIndexes.indexOf(index)] ?? group;
      if (declaredIds.has(idOf(item))) continue;
      const other = { ...cursorAt(index), live: item, previous: undefined, declared: undefined };
      if (declared.some((own) => clash?.(own, item)) && !nextPrevious.has(idOf(item))) {
        this.gaps.add("fields exclude each other");
      } else if (nextPrevious.has(idOf(item))) {
        if (!this.isRemoved(other.owners, other.place)) group.push(item);
      } else if (this.undeclared(other) !== undefined) {
        // kubectl replaces every list of a custom resource.
        if (!this.isBuiltIn && (cursor.declared ?? cursor.previous)) this.clientSideGap("others' entries would go");
        group.push(item);
      }
    }
    return [...first, ...groups.flat()];
  }

  private clientSideGap(gap: Gap): void {
    if (this.rules.mode === "client-side") this.gaps.add(gap);
  }
}

function indexesBy(items: readonly Json[], idOf: KeyedList["idOf"]): Map<string, number[]> {
  const indexes = new Map<string, number[]>();
  for (const [index, item] of items.entries()) indexes.set(idOf(item), [...(indexes.get(idOf(item)) ?? []), index]);
  return indexes;
}

function holdsLongInteger(value: Json): boolean {
  return typeof value === "bigint" || (typeof value === "object" && Object.values(value ?? {}).some(holdsLongInteger));
}
