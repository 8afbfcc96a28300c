import yaml from "js-yaml";
import { Problem } from "../diagnostics.ts";
import { at, isObject, type Json, type JsonObject, listAt, mapObject, objectAt, textAt } from "../kube/object/json.ts";
import type { Files } from "./archive.ts";

// What a chart's own files say, in the shapes of Helm's structures.

/** Go's JSON decoder refuses a whole record for one field of another type, so each is read by its shape. */
type Shape = "text" | "flag" | "texts by name" | "any" | [Shape] | { [field: string]: Shape };

const DEPENDENCY: Shape = {
  ...texts("name version repository condition alias"),
  tags: ["text"],
  enabled: "flag",
  "import-values": ["any"],
};
const METADATA: Shape = {
  ...texts("name home version description icon apiVersion condition tags appVersion kubeVersion type"),
  sources: ["text"],
  keywords: ["text"],
  maintainers: [texts("name email url")],
  deprecated: "flag",
  annotations: "texts by name",
  dependencies: [DEPENDENCY],
};
const LOCK: Shape = { ...texts("generated digest"), dependencies: [DEPENDENCY] };
const NULL = /^(?:~|null|Null|NULL)$/;
const TRUE = /^(?:y|yes|true|on)$/i;

/** Chart.yaml. A chart of apiVersion v1 lists its dependencies in a file of their own. */
export function metadataIn(files: Files): JsonObject {
  const metadata = { ...read(files, "Chart.yaml", METADATA), ...read(files, "requirements.yaml", METADATA) };
  return { apiVersion: "v1", ...metadata };
}

export function lockIn(files: Files): JsonObject | null {
  const name = ["requirements.lock", "Chart.lock"].find((one) => files.has(one));
  return name ? read(files, name, LOCK) : null;
}

export function dependenciesIn(files: Files): JsonObject[] {
  return listAt(metadataIn(files), "dependencies").filter(isObject);
}

/** The files of each chart in charts/. */
export function subchartsIn(files: Files): Files[] {
  const subcharts = new Map<string, Map<string, Buffer>>();
  for (const [path, data] of files) {
    const [, folder, inner] = /^charts\/([^/_.][^/]*)\/(.+)$/s.exec(path) ?? [];
    if (folder && inner) subcharts.set(folder, (subcharts.get(folder) ?? new Map()).set(inner, data));
  }
  return [...subcharts.values()].filter((subchart) => subchart.has("Chart.yaml"));
}

/** What templates reach as `.Files`. */
export function otherFilesIn(files: Files): Files {
  const isV1 = textAt(metadataIn(files), "apiVersion") === "v1";
  const isOther = (path: string): boolean =>
    /^requirements\.(?:yaml|lock)$/.test(path)
      ? isV1
      : !/^(?:Chart\.(?:yaml|lock)$|values\.(?:yaml|schema\.json)$|templates\/|charts\/(?!.*\.prov$))/.test(path);
  return new Map([...files].filter(([path]) => isOther(path)));
}

export function templatesIn(files: Files): Files {
  return new Map([...files].filter(([path]) => path.startsWith("templates/")));
}

/** Helm drops a byte order mark as it loads a file. */
export function withoutByteOrderMark(data: Buffer): Buffer {
  return data.toString("hex", 0, 3) === "efbbbf" ? data.subarray(3) : data;
}

function read(files: Files, name: string, shape: Shape): JsonObject {
  try {
    // Every value is text here: the version 1.10 is not the number 1.1.
    const [value] = yaml.loadAll(String(files.get(name) ?? ""), null, { schema: yaml.FAILSAFE_SCHEMA, json: true });
    return objectAt(shaped(value as Json, shape));
  } catch (error) {
    throw new Problem(`${name} cannot be read`, (error as Error).message);
  }
}

function shaped(value: Json | undefined, shape: Shape): Json | undefined {
  if (value === undefined || value === null || (typeof value === "string" && NULL.test(value))) return undefined;
  if (shape === "any") return value;
  if (shape === "text") return typeof value === "string" && value !== "" ? value : undefined;
  if (shape === "flag") return TRUE.test(String(value)) || undefined;
  if (shape === "texts by name") return mapObject(objectAt(value), (member) => shaped(member, "text") ?? "");
  if (Array.isArray(shape)) return listAt(value).flatMap((item) => [shaped(item, shape[0]) ?? []].flat());
  return mapObject(shape as JsonObject, (inner, field) => shaped(at(value, field), inner as Shape));
}

function texts(names: string): Record<string, Shape> {
  return Object.fromEntries(names.split(" ").map((name) => [name, "text"]));
}
