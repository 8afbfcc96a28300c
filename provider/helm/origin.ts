import { createHash } from "node:crypto";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, textAt } from "../kube/object/json.ts";
import type { Files } from "./archive.ts";
import { type Chart, isNeverRead } from "./chart.ts";
import { otherFilesIn, templatesIn, withoutByteOrderMark } from "./contents.ts";
import { recordedDefaults } from "./defaults.ts";
import { mergedValues, textsIn, type Values } from "./values.ts";

/** What a release was made from. Of subcharts, Helm records only the defaults. */
export interface ReleaseOrigin {
  chart: string;
  version: string;
  appVersion?: string;
  /** The chart's own templates by path, in base64. */
  templates: Record<string, string>;
  /** The digests of its other files, by path. */
  files?: Record<string, string>;
  defaults: JsonObject;
  values: JsonObject;
}

/** From a record's `chart` and `config`. */
export function originIn(chart: JsonObject, values: JsonObject): ReleaseOrigin {
  const metadata = (name: string): string => textAt(chart, "metadata", name) ?? "";
  const entriesOf = (list: string): [string, string][] =>
    listAt(chart, list).map((file) => [textAt(file, "name") ?? "", textAt(file, "data") ?? ""]);
  return {
    chart: metadata("name"),
    version: metadata("version"),
    appVersion: metadata("appVersion"),
    templates: Object.fromEntries(entriesOf("templates")),
    files: Object.fromEntries(entriesOf("files").map(([path, data]) => [path, digestOfFile(data)])),
    defaults: objectAt(chart, "values"),
    values,
  };
}

/** Whether this chart and these values are what the release was made from, the templates of subcharts aside. */
export function isOriginOf(origin: ReleaseOrigin, chart: Chart, values: Values): boolean {
  const merged = mergedValues(values);
  const templates = Object.entries(origin.templates).map(([path, data]) => [path, digestOfFile(data)]);
  const usesFiles = [...chart.files.values(), ...textsIn(merged)].some((text) => text.includes(".Files"));
  const mayBeRead = (path: string): boolean =>
    path.startsWith("crds/") || (usesFiles && path !== ".helmignore" && !path.split("/").some(isNeverRead));
  return (
    origin.chart === chart.name &&
    origin.version === chart.version &&
    (origin.appVersion ?? chart.appVersion) === chart.appVersion &&
    haveSameFiles(Object.fromEntries(templates), templatesIn(chart.files), () => true) &&
    (!origin.files || haveSameFiles(origin.files, otherFilesIn(chart.files), mayBeRead)) &&
    // Whether a null default is recorded depends on the version of Helm.
    areSame(recordedDefaults(chart.files, merged).defaults, origin.defaults, true) &&
    areSame(merged, origin.values, false)
  );
}

function haveSameFiles(digests: Record<string, string>, files: Files, counts: (path: string) => boolean): boolean {
  return [...Object.keys(digests), ...files.keys()].filter(counts).every((path) => {
    const data = files.get(path);
    return data !== undefined && at(digests, path) === digestOfFile(data);
  });
}

/** A text is base64. */
function digestOfFile(data: Buffer | string): string {
  const bytes = typeof data === "string" ? Buffer.from(data, "base64") : data;
  return createHash("sha256").update(withoutByteOrderMark(bytes)).digest("hex").slice(0, 16);
}

function areSame(a: Json | undefined, b: Json | undefined, skipsEmpty: boolean): boolean {
  const isNumber = (value: unknown): boolean => typeof value === "number" || typeof value === "bigint";
  // Helm reads the numbers of a record as floats.
  if (isNumber(a) && isNumber(b)) return Number(a) === Number(b);
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => areSame(item, b[index], skipsEmpty));
  }
  const [one, other] = skipsEmpty ? [a ?? {}, b ?? {}] : [a, b];
  if (!isObject(one) || !isObject(other)) return one === other;
  return Object.keys({ ...one, ...other }).every((key) => areSame(at(one, key), at(other, key), skipsEmpty));
}
