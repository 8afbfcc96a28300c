import { namingSource, Problem } from "../diagnostics.ts";
import { at, isObject, type Json, type JsonObject, put } from "../kube/object/json.ts";
import { parseDocuments } from "../kube/parse/documents.ts";
import { type Assignment, invalidSetting, parseSetting, type Setting } from "./set.ts";

/** The user's values, in the form in which they reach Helm: files. */
export interface Values {
  /** The documents of `values`, in order. Later ones win. */
  documents: JsonObject[];
  /** What the settings assign, as one more document. */
  settings: JsonObject;
}

/** A short name such as a[65536] makes a long list. */
const MAX_GAPS = 500_000;

export function readValues(texts: readonly string[], settings: readonly Setting[]): Values {
  const documents = texts.flatMap(documentsIn);
  const base = documents.reduce(mergeValues, {});
  const assigned: JsonObject = {};
  let gaps = 0;
  for (const setting of settings) {
    for (const assignment of parseSetting(setting)) {
      gaps += assign(assigned, base, assignment, MAX_GAPS - gaps);
      if (gaps > MAX_GAPS) throw invalidSetting(setting, "The indexes leave more than 500,000 items of lists empty.");
    }
  }
  return { documents, settings: assigned };
}

/** What Helm records as a release's `config`. */
export function mergedValues({ documents, settings }: Values): JsonObject {
  return [...documents, settings].reduce(mergeValues, {});
}

/** The texts that a value holds at any depth. */
export function textsIn(value: Json): string[] {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? [value] : [];
  return Object.values(value).flatMap(textsIn);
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

/**
 * Changes `assigned`. A file replaces a whole list, so a list that is assigned into starts as a copy of the one in
 * `base`. Returns how many nulls it has put before an index, and gives up once those are more than `most`.
 */
function assign(assigned: JsonObject, base: JsonObject, { path, value }: Assignment, most: number): number {
  let gaps = 0;
  let parent: JsonObject | Json[] = assigned;
  let inherited: Json | undefined = base;
  for (const [depth, step] of path.entries()) {
    const present: Json | undefined = Array.isArray(parent) ? parent[Number(step)] : at(parent, String(step));
    inherited = typeof step === "string" ? at(inherited, step) : undefined;
    const next = path[depth + 1];
    const child: Json = next === undefined ? value : containerFor(next, present, inherited);
    if (!Array.isArray(parent)) {
      put(parent, String(step), child);
    } else {
      gaps += Math.max(0, Number(step) - parent.length);
      if (gaps > most) break;
      while (parent.length < Number(step)) parent.push(null);
      parent[Number(step)] = child;
    }
    parent = child as JsonObject | Json[];
  }
  return gaps;
}

function containerFor(step: string | number, present: Json | undefined, inherited: Json | undefined): Json {
  if (typeof step === "string") return isObject(present) ? present : {};
  if (Array.isArray(present)) return present;
  return present === undefined && Array.isArray(inherited) ? structuredClone(inherited) : [];
}
