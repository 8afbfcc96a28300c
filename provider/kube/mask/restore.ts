import { at, isObject, type Json, type JsonObject, listAt, objectAt, put } from "../object/json.ts";

/** The masks that stand for what the document holds. One that shows drift stands for something else. */
const OWN_MASK = /\(sensitive(?:, revision \d+)?\)/;

/** A masked value with the document's values in place of its masks, wherever the two agree in all that is visible. */
export function restored(shown: Json, document: Json | undefined): Json {
  if (document === undefined) return shown;
  if (Array.isArray(shown)) return shown.map((item, index) => restored(item, listAt(document)[index]));
  if (!isObject(shown)) {
    const isScalar = typeof document !== "object";
    return typeof shown === "string" && isScalar && agrees(shown, String(document)) ? document : shown;
  }
  const map: JsonObject = {};
  const masked = Object.keys(objectAt(document))
    .filter((key) => !Object.hasOwn(shown, key))
    .sort();
  for (const [shownKey, value] of Object.entries(shown)) {
    // Keys that are masked alike differ in trailing apostrophes.
    const isOwn = (key: string): boolean => !Object.hasOwn(map, key) && agrees(shownKey.replace(/'{1,99}$/, ""), key);
    const key = (OWN_MASK.test(shownKey) && masked.find(isOwn)) || shownKey;
    put(map, key, restored(value, at(document, key)));
  }
  return map;
}

function agrees(shown: string, text: string): boolean {
  const [first = "", ...parts] = shown.split(OWN_MASK);
  const last = parts.pop();
  if (last === undefined || !text.startsWith(first)) return false;
  let position = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.slice(position).endsWith(last);
}
