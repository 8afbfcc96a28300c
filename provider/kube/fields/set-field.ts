import { at, isObject, type Json, type JsonObject, mapObject, withAt } from "../object/json.ts";
import { leadsTo, type Step } from "./path.ts";

/** Says why a path cannot be followed, and never quotes a value. */
export class PathFault extends Error {}

/** Holds the place of a removed list item, so that the indices of later paths still count the items as written. */
const GAP: JsonObject = Object.freeze({});

/** In these a number is a key, such as a port. Anywhere else, `a.0` with no `a` most likely means a list. */
const TEXT_MAPS = ["data", "stringData", "binaryData", "labels", "annotations"];
/** These name list items with strings, even if they are all digits. */
const TEXT_KEYS = ["name", "key", "value"];

/**
 * A copy with `value` at a path, and the number of places that took it. `null` removes the field. Missing maps are made,
 * and `[name=x]` appends an item if it finds none. Pass the last result to `withoutGaps`.
 */
export function setField(root: JsonObject, path: readonly Step[], value: Json): { result: JsonObject; places: number } {
  let places = 0;

  /** Undefined stands for a field that is not there. `trail` is the path so far, for messages. */
  function set(current: Json | undefined, [step, ...rest]: readonly Step[], trail: string): Json | undefined {
    if (step === undefined) {
      places++;
      return value ?? undefined;
    }
    if (current === undefined || current === null || current === GAP) {
      if (value === null) return current;
      const before = places;
      const made = set(containerFor(step, trail), [step, ...rest], trail);
      return places > before ? made : current;
    }
    if (Array.isArray(current)) return setInList(current, step, rest, trail);
    if (!isObject(current)) throw new PathFault(`${trail} is neither a map nor a list, so it has no fields.`);
    const setMember = (key: string): Json | undefined => set(at(current, key), rest, trail ? `${trail}.${key}` : key);
    if (step.type === "key") return withAt(current, [step.key], setMember(step.key));
    if (step.type === "all") return mapObject(current, (_member, key) => setMember(key));
    throw new PathFault(`${trail || "The object"} is a map, not a list.`);
  }

  function setInList(list: Json[], step: Step, rest: readonly Step[], trail: string): Json[] {
    if (step.type === "key" && step.index === undefined) {
      throw new PathFault(`${trail} is a list. Pick an item with [0], [name=x] or [*].`);
    }
    const isIndex = step.type === "key" || step.type === "index";
    const picked = list.map((item, index) => (isIndex || item !== GAP) && leadsTo(step, list, index, item));
    const setItem = (item: Json, index: number): Json => {
      const changed = set(item, rest, `${trail}[${index}]`) ?? GAP;
      // An item that replaces [name=x] need not repeat the name.
      return rest.length === 0 && changed !== GAP ? withKeyOf(step, changed, list) : changed;
    };
    if (picked.includes(true)) return list.map((item, index) => (picked[index] ? setItem(item, index) : item));
    if (isIndex) {
      throw new PathFault(`The index ${step.index} is out of range: the length of ${trail} is ${list.length}.`);
    }
    if (value === null || keyPathOf(step) === undefined) return list;
    const before = places;
    const appended = setItem(withKeyOf(step, {}, list), list.length);
    return places > before ? [...list, appended] : list;
  }

  const result = set(root, path, "") as JsonObject;
  return { result, places };
}

export function withoutGaps(value: Json): Json {
  if (Array.isArray(value)) return value.filter((item) => item !== GAP).map(withoutGaps);
  return isObject(value) ? mapObject(value, withoutGaps) : value;
}

function containerFor(step: Step, trail: string): Json {
  if (step.type !== "key") return [];
  if (step.index === undefined || TEXT_MAPS.some((name) => `.${trail}`.endsWith(`.${name}`))) return {};
  throw new PathFault(`There is no ${trail}. Set the whole list, or write ["${step.key}"] for the key of a map.`);
}

/** The keys that lead to `name` in `[name=x]`. Other steps do not say what an item that they miss would be like. */
function keyPathOf(step: Step): string[] | undefined {
  if (step.type !== "where" || step.operator !== "==" || step.path.length === 0) return undefined;
  const keys = step.path.flatMap((inner) => (inner.type === "key" ? inner.key : []));
  return keys.length === step.path.length ? keys : undefined;
}

/** The item with the key that a step asks for, in the type that its siblings have, or that it looks like. */
function withKeyOf(step: Step, item: Json, siblings: readonly Json[]): Json {
  const keys = keyPathOf(step);
  if (step.type !== "where" || !keys || !isObject(item) || at(item, ...keys) !== undefined) return item;
  const samples = siblings.flatMap((sibling) => at(sibling, ...keys) ?? []);
  const isText =
    samples.length > 0 ? samples.every((sample) => typeof sample === "string") : TEXT_KEYS.includes(keys.at(-1) ?? "");
  const isLiteral = /^(?:true|false|0|-?[1-9]\d{0,14})$/.test(step.value);
  return withAt(item, keys, isLiteral && !isText ? JSON.parse(step.value) : step.value);
}
