import { createHash, randomUUID } from "node:crypto";

/** Integers that a double cannot hold exactly are bigints. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value under a path of keys. It sees own keys only, so "__proto__" and "constructor" are keys like any other. */
export function at(value: Json | undefined, ...keys: string[]): Json | undefined {
  let current = value;
  for (const key of keys) current = isObject(current) && Object.hasOwn(current, key) ? current[key] : undefined;
  return current;
}

export function textAt(value: Json | undefined, ...keys: string[]): string | undefined {
  const found = at(value, ...keys);
  return typeof found === "string" ? found : undefined;
}

export function objectAt(value: Json | undefined, ...keys: string[]): JsonObject {
  const found = at(value, ...keys);
  return isObject(found) ? found : {};
}

export function listAt(value: Json | undefined, ...keys: string[]): Json[] {
  const found = at(value, ...keys);
  return Array.isArray(found) ? found : [];
}

/** Sets a key in place, even "__proto__". */
export function put(object: JsonObject, key: string, value: Json): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A copy with `value` under a path of keys. Undefined removes the key. */
export function withAt(object: JsonObject, [key, ...rest]: readonly string[], value: Json | undefined): JsonObject {
  if (key === undefined || (value === undefined && at(object, key, ...rest) === undefined)) return object;
  const copy = { ...object };
  const replacement = rest.length > 0 ? withAt(objectAt(object, key), rest, value) : value;
  if (replacement === undefined) delete copy[key];
  else put(copy, key, replacement);
  return copy;
}

/** A copy without the value under each path of keys. */
export function withoutPaths(object: JsonObject, paths: readonly (readonly string[])[]): JsonObject {
  return paths.reduce<JsonObject>((rest, keys) => withAt(rest, keys, undefined), object);
}

/** A copy with each value changed. Undefined drops the key. */
export function mapObject(object: JsonObject, change: (value: Json, key: string) => Json | undefined): JsonObject {
  const copy: JsonObject = {};
  for (const key of Object.keys(object)) {
    const value = change(object[key] as Json, key);
    if (value !== undefined) put(copy, key, value);
  }
  return copy;
}

export function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  return isObject(value) ? mapObject(value, (member) => (member === null ? undefined : withoutNulls(member))) : value;
}

export function isEmpty(value: Json | undefined): boolean {
  return value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);
}

export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && equal(a[key], b[key]));
}

/** JSON with sorted keys and exact integers: equal values give equal text. */
export function stringify(value: Json): string {
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map(stringify).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${stringify(value[key] as Json)}`);
  return `{${members.join(",")}}`;
}

/** As `stringify`, in a form that Terraform's Unicode normalisation leaves alone. */
export function stringifyForTerraform(value: Json): string {
  const text = stringify(value);
  return text === text.normalize() ? text : withUnicodeEscapes(text, /[\u0080-\uffff]/g);
}

/** JSON text in which some characters are written as \uXXXX. It parses to the same value. */
export function withUnicodeEscapes(json: string, characters: RegExp): string {
  return json.replace(characters, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** As `stringify`, with the escapes that Go's encoder adds. */
export function stringifyAsGo(value: Json): string {
  return withUnicodeEscapes(stringify(value), /[<>&\u2028\u2029]/g);
}

export function digestOf(value: Json): string {
  return createHash("sha256").update(stringify(value)).digest("hex").slice(0, 16);
}

export function integerOf(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

const MAY_HOLD_LONG_INTEGER = /[:,[]\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** JSON.parse, with exact integers. */
export function parseJson(text: string): Json {
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return JSON.parse(text);
  // Node 20 does not show a reviver the source text, so long integers pass through as tagged strings.
  const tag = randomUUID();
  const tagged = text.replace(STRING_OR_NUMBER, (token) => (/^-?\d{16,20}$/.test(token) ? `"${tag}${token}"` : token));
  return JSON.parse(tagged, (_key, value: Json) =>
    typeof value === "string" && value.startsWith(tag) ? integerOf(BigInt(value.slice(tag.length))) : value,
  );
}
