import { gunzipSync } from "node:zlib";
import { Problem } from "../diagnostics.ts";
import { type KubeObject, labelOf } from "../kube/object/identity.ts";
import { at, isObject, type Json, type JsonObject, listAt, objectAt, parseJson, textAt } from "../kube/object/json.ts";
import type { Chart } from "./chart.ts";
import { objectsInOutput, type ReleaseName, withOwnership, withoutRepeats } from "./objects.ts";
import { mergedValues, readValues, type Values } from "./values.ts";

/** What a release was made from. */
export interface ReleaseOrigin {
  chart: string;
  version: string;
  /** The chart's own templates by path, in base64. Helm records nothing of subcharts. */
  templates: Record<string, string>;
  defaults: JsonObject;
  values: JsonObject;
}

/** A release as Helm has recorded it. */
export interface HelmRelease {
  revision: number;
  /** False if a later attempt failed, or is under way. */
  isSettled: boolean;
  origin: ReleaseOrigin;
  appVersion: string;
  notes: string;
  objects: KubeObject[];
  hooks: KubeObject[];
}

export function releaseSelectorOf(name: string): string {
  return `owner=helm,name=${name}`;
}

/** Reads the Secrets that hold a release's revisions. */
export function readRelease(secrets: readonly KubeObject[], id: ReleaseName): HelmRelease {
  const revisionOf = (secret: KubeObject): number => Number(labelOf(secret, "version") ?? 0);
  const revisions = secrets.toSorted((a, b) => revisionOf(b) - revisionOf(a));
  const [latest] = revisions;
  if (latest === undefined || labelOf(latest, "status") === "uninstalled") {
    throw new Problem(
      `There is no Helm release ${id.name} in the namespace ${id.namespace}`,
      "It is read from Helm's release Secret. Check the name with `helm list --all-namespaces`.",
    );
  }
  const isSettled = labelOf(latest, "status") === "deployed";
  const deployed = revisions.findIndex((secret) => labelOf(secret, "status") === "deployed");
  // A failed upgrade may have made some of its objects, and has pruned none.
  const records = revisions.slice(0, Math.max(0, deployed) + 1).map(decode);
  const [release] = records;
  const source = `The Helm release ${id.name}`;
  const objects = records.toReversed().flatMap((record) => objectsInOutput(textAt(record, "manifest") ?? "", source));
  const metadata = (name: string): string => textAt(release, "chart", "metadata", name) ?? "";
  const templates = listAt(release, "chart", "templates").map((file) => [textAt(file, "name"), at(file, "data") ?? ""]);
  return {
    revision: revisionOf(latest),
    isSettled,
    origin: {
      chart: metadata("name"),
      version: metadata("version"),
      templates: Object.fromEntries(templates),
      defaults: objectAt(release, "chart", "values"),
      values: objectAt(release, "config"),
    },
    appVersion: metadata("appVersion"),
    notes: textAt(release, "info", "notes") ?? "",
    objects: withoutRepeats(objects, id.namespace).map((object) => withOwnership(object, id)),
    hooks: listAt(release, "hooks").flatMap((hook) => objectsInOutput(textAt(hook, "manifest") ?? "", source)),
  };
}

/** Whether this chart and these values are what the release was made from. */
export function isOriginOf(origin: ReleaseOrigin, chart: Chart, values: Values): boolean {
  const templates = [...chart.files].filter(([path]) => path.startsWith("templates/"));
  const text = (data: Buffer): string => String(data).replace(/^\uFEFF/, "");
  const defaults = mergedValues(readValues([String(chart.files.get("values.yaml") ?? "")], []));
  const merged = mergedValues(values);
  return (
    origin.chart === chart.name &&
    origin.version === chart.version &&
    templates.length === Object.keys(origin.templates).length &&
    templates.every(([path, data]) => text(data) === text(Buffer.from(origin.templates[path] ?? "", "base64"))) &&
    // Helm adds the subcharts' defaults to those that it records, and drops nulls.
    isWithin(defaults, origin.defaults, true) &&
    isWithin(merged, origin.values, false) &&
    isWithin(origin.values, merged, false)
  );
}

function isWithin(part: Json, whole: Json | undefined, skipsNulls: boolean): boolean {
  if (part === null) return skipsNulls || whole === null;
  if (typeof part === "number" || typeof part === "bigint")
    return typeof whole !== "string" && String(part) === String(whole);
  if (isObject(part)) return Object.entries(part).every(([key, value]) => isWithin(value, at(whole, key), skipsNulls));
  if (!Array.isArray(part)) return part === whole;
  return (
    Array.isArray(whole) &&
    part.length === whole.length &&
    part.every((item, i) => isWithin(item, whole[i], skipsNulls))
  );
}

function decode(secret: KubeObject): Json {
  try {
    const stored = Buffer.from(textAt(secret, "data", "release") ?? "", "base64");
    return parseJson(String(gunzipSync(Buffer.from(String(stored), "base64"))));
  } catch {
    throw new Problem(`Secret/${secret.metadata.name} holds no Helm release`, "Its data cannot be decoded.");
  }
}
