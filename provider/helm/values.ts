import { namingSource, Problem } from "../diagnostics.ts";
import { at, isObject, type Json, type JsonObject, objectAt, put } from "../kube/object/json.ts";
import { parseDocuments } from "../kube/parse/documents.ts";
import { type Assignment, parseSetting, type Setting } from "./set.ts";

/** The user's values, in the form in which they reach Helm: files. */
export interface Values {
  /** The documents of `values`, in order. Later ones win. */
  documents: JsonObject[];
  /** What the settings assign, as one more document. */
  settings: JsonObject;
}

export function readValues(texts: readonly string[], settings: readonly Setting[]): Values {
  const documents = texts.flatMap(documentsIn);
  const base = documents.reduce(mergeValues, {});
  let assigned: Json = {};
  for (const { path, value } of settings.flatMap(parseSetting)) assigned = assign(assigned, base, path, value);
  return { documents, settings: objectAt(assigned) };
}

/** What Helm records as a release's `config`. */
export function mergedValues({ documents, settings }: Values): JsonObject {
  return [...documents, settings].reduce(mergeValues, {});
}

/** The texts that a value holds at any depth. With `keys`, only those under a key that matches. */
export function textsIn(value: Json, keys?: RegExp): string[] {
  if (typeof value !== "object" || value === null) return keys || typeof value !== "string" ? [] : [value];
  return Object.entries(value).flatMap(([key, member]) => textsIn(member, keys?.test(key) ? undefined : keys));
}

function documentsIn(text: string, index: number): JsonObject[] {
  return namingSource(`values[${index}]`, () =>
    parseDocuments(text).map(({ value, place }) => {
      if (isObject(value)) return value;
      throw new Problem(`${place}: not a map`, "Expected YAML such as `replicas: 2`. To read a file, use file().");
    }),
  );
}

/** Maps merge, and anything else is replaced. */
export function mergeValues(earlier: JsonObject, later: JsonObject): JsonObject {
  const merged = { ...earlier };
  for (const [key, value] of Object.entries(later)) {
    const old = at(earlier, key);
    put(merged, key, isObject(old) && isObject(value) ? mergeValues(old, value) : value);
  }
  return merged;
}

/** A file replaces a whole list, so a list that is assigned into starts as a copy of the one in `base`. */
function assign(into: Json | undefined, base: Json | undefined, path: Assignment["path"], value: Json): Json {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (typeof step === "string") {
    const map = { ...objectAt(into) };
    put(map, step, assign(at(into, step), at(base, step), rest, value));
    return map;
  }
  const start = into === undefined ? base : into;
  const list = Array.isArray(start) ? [...start] : [];
  while (list.length <= step) list.push(null);
  return list.with(step, assign(list[step], undefined, rest, value));
}
