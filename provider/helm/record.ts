import { gunzipSync, gzipSync } from "node:zlib";
import { Problem } from "../diagnostics.ts";
import { type KubeObject, keyOf, refOf } from "../kube/object/identity.ts";
import { isObject, type JsonObject, listAt, objectAt, parseJson, stringify, textAt } from "../kube/object/json.ts";
import { formatYaml } from "../kube/parse/yaml.ts";
import type { Files } from "./archive.ts";
import type { Chart } from "./chart.ts";
import { lockIn, metadataIn, otherFilesIn, templatesIn, withoutByteOrderMark } from "./contents.ts";
import { recordedDefaults } from "./defaults.ts";
import { describeHook, withListsRestored } from "./hooks.ts";
import { type ReleaseName, readOutput, withOwnership, withoutOwnership, withoutRepeats } from "./objects.ts";
import { compareKinds, compareTexts } from "./order.ts";
import { originIn, type ReleaseOrigin } from "./origin.ts";
import { mergedValues, type Values } from "./values.ts";

export type ReleaseStatus =
  | `pending-${"install" | "upgrade" | "rollback"}`
  | "deployed"
  | "failed"
  | "superseded"
  | "uninstalling"
  | "uninstalled";

/** One revision of a release, with Helm's own field names. Fields that are not named here are kept as they are. */
export type ReleaseRecord = {
  name: string;
  namespace: string;
  /** The revision. */
  version: number;
  info: { status: ReleaseStatus; description: string; first_deployed: string; last_deployed: string; notes?: string };
  chart: JsonObject;
  /** The user's values. */
  config?: JsonObject;
  manifest?: string;
  hooks?: JsonObject[];
};

export interface Revision extends ReleaseName {
  revision: number;
  status: ReleaseStatus;
  chart: Chart;
  values: Values;
  /** As they are applied. Those of crds/ are not among them. */
  objects: readonly KubeObject[];
  hooks: readonly KubeObject[];
  /** A rendering's. */
  sources: ReadonlyMap<string, string>;
  notes: string;
  /** That of the revision before, if there is one. */
  firstDeployed?: string;
  now: Date;
}

/** What a record holds, in this provider's terms. */
export interface RecordedRelease {
  origin: ReleaseOrigin;
  appVersion: string;
  notes: string;
  /** With Helm's ownership marks. */
  objects: KubeObject[];
  hooks: KubeObject[];
  firstDeployed: string;
  lastDeployed: string;
}

/** The API server's limit for the data of one Secret. */
const MAX_SECRET_BYTES = 1024 * 1024;
/** A megabyte of gzip can hold a gigabyte. */
const MAX_RECORD_BYTES = 256 * 1024 * 1024;

/** What `helm history` says of a revision that gets a status. Otherwise it keeps what it said. */
const DESCRIPTIONS: Record<string, string> = {
  "pending-install": "Initial install underway",
  "pending-upgrade": "Preparing upgrade",
  "pending-install > deployed": "Install complete",
  "pending-upgrade > deployed": "Upgrade complete",
  uninstalling: "Deletion in progress (or silently failed)",
  uninstalled: "Uninstallation complete",
};

export function newRecord(given: Revision): ReleaseRecord {
  const { name, namespace, revision, status, chart, sources, notes, now } = given;
  const config = mergedValues(given.values);
  const pathOf = (object: KubeObject): string =>
    sources.get(keyOf(refOf(object))) ?? sources.get(keyOf({ ...refOf(object), namespace: "" })) ?? chart.name;
  const inHelmsOrder = (documents: { document: KubeObject; first: KubeObject }[]) =>
    documents
      .map(({ document, first }) => ({ document, path: pathOf(first), text: formatYaml(document) }))
      .sort((a, b) => compareKinds(a.document.kind, b.document.kind) || compareTexts(a.path, b.path));
  const objects = inHelmsOrder(given.objects.map((first) => ({ document: withoutOwnership(first), first })));
  const hooks = inHelmsOrder(withListsRestored(given.hooks));
  const pending = revision === 1 ? "pending-install" : "pending-upgrade";
  const times = { first_deployed: given.firstDeployed || now.toISOString(), last_deployed: now.toISOString() };
  const record: ReleaseRecord = {
    name,
    namespace,
    version: revision,
    info: { ...times, status: pending, description: "", ...(notes && { notes }) },
    chart: recordedChart(chart.files, config),
    config,
    manifest: objects.map(({ path, text }) => `---\n# Source: ${path}\n${text}`).join(""),
    hooks: hooks.map(({ document, path, text }) => ({
      ...describeHook(document),
      path,
      manifest: text,
      last_run: { phase: "" },
    })),
  };
  return withStatus(record, status);
}

export function withStatus(record: ReleaseRecord, status: ReleaseStatus, description?: string): ReleaseRecord {
  const { info } = record;
  const usual = DESCRIPTIONS[`${info.status} > ${status}`] ?? DESCRIPTIONS[status] ?? info.description;
  return { ...record, info: { ...info, status, description: description ?? usual } };
}

/** An earlier revision as the new, pending one of a rollback to it. */
export function asRollback(record: ReleaseRecord, revision: number, now: Date): ReleaseRecord {
  const { first_deployed, notes = "" } = record.info;
  const description = `Rollback to ${record.version}`;
  return {
    ...record,
    version: revision,
    info: { first_deployed, last_deployed: now.toISOString(), status: "pending-rollback", description, notes },
  };
}

export function secretOf(record: ReleaseRecord, extraLabels: Record<string, string>): KubeObject {
  const { name, namespace, version, info } = record;
  const labels = { ...extraLabels, name, owner: "helm", status: info.status, version: String(version) };
  // Helm encodes it once, and a Secret's data is encoded again.
  const release = Buffer.from(gzipSync(stringify(record), { level: 9 }).toString("base64")).toString("base64");
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: `sh.helm.release.v1.${name}.v${version}`, namespace, labels },
    type: "helm.sh/release.v1",
    data: { release },
  };
}

export function fitsInSecret(secret: KubeObject): boolean {
  return Buffer.byteLength(textAt(secret, "data", "release") ?? "", "base64") <= MAX_SECRET_BYTES;
}

export function recordIn(secret: KubeObject): ReleaseRecord {
  try {
    const stored = Buffer.from(textAt(secret, "data", "release") ?? "", "base64");
    const record = parseJson(
      String(gunzipSync(Buffer.from(String(stored), "base64"), { maxOutputLength: MAX_RECORD_BYTES })),
    );
    if (isObject(record) && isObject(record.info)) return record as ReleaseRecord;
  } catch {
    // Whatever the cause, there is one thing to say.
  }
  throw new Problem(`Secret/${secret.metadata.name} holds no Helm release`, "Its data cannot be decoded.");
}

export function releaseIn(record: ReleaseRecord): RecordedRelease {
  const source = `The Helm release ${record.name}`;
  const { objects, hooks: annotated } = readOutput(record.manifest ?? "", source);
  return {
    origin: originIn(objectAt(record, "chart"), objectAt(record, "config")),
    appVersion: textAt(record, "chart", "metadata", "appVersion") ?? "",
    notes: record.info.notes ?? "",
    // What is in the manifest is no hook, whatever a post-renderer has written on it.
    objects: withoutRepeats([...objects, ...annotated], record.namespace).map((one) => withOwnership(one, record)),
    hooks: listAt(record, "hooks").flatMap((hook) => readOutput(textAt(hook, "manifest") ?? "", source).hooks),
    firstDeployed: record.info.first_deployed,
    lastDeployed: record.info.last_deployed,
  };
}

function recordedChart(files: Files, config: JsonObject): JsonObject {
  const encoded = (data: Buffer): string => withoutByteOrderMark(data).toString("base64");
  const listed = (some: Files): JsonObject[] => [...some].map(([name, data]) => ({ name, data: encoded(data) }));
  const { defaults, dependencies } = recordedDefaults(files, config);
  const schema = files.get("values.schema.json");
  return {
    metadata: { ...metadataIn(files), dependencies },
    lock: lockIn(files),
    templates: listed(templatesIn(files)),
    values: defaults,
    schema: schema ? encoded(schema) : null,
    files: listed(otherFilesIn(files)),
  };
}
