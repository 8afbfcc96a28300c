import { type ChartValues, chartBlock } from "../../../schema/chart.ts";
import { type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import type { Rendering } from "../../helm/render.ts";
import { groupKindOf, type KubeObject, keyOf, type Ref, refOf } from "../../kube/object/identity.ts";
import { parseJson, stringify } from "../../kube/object/json.ts";
import { CRD } from "../../kube/object/kinds.ts";
import { declaredPartOf } from "../../kube/object/server-fields.ts";
import { byKey } from "../../kube/parse/objects.ts";
import type { Result, Stored } from "../../plugin/api.ts";
import { known, type Pending, Unknown } from "../../plugin/values.ts";
import { planManifest } from "../manifest/plan.ts";
import { blankValues } from "../manifest/state.ts";
import { Session } from "../session.ts";
import { type Config, sensitiveValuesOf } from "./arguments.ts";
import { withoutEntriesForHooks } from "./hooks.ts";
import { type ChartRecord, recordIn } from "./record.ts";

// A chart is a k8s_manifest whose content Helm renders. These functions turn one into the other.

export type ManifestPlan = Result<Pending<ManifestValues>>;

/** The part of a rendering that becomes content. */
export type Rendered = Pick<Rendering, "crds" | "objects" | "sources">;

/** What a manifest's plan needs of a rendering. */
export interface Declaration {
  content: string | Unknown;
  hooks?: readonly Ref[];
}

/** A chart in state. */
export interface Prior extends Stored<ChartValues> {
  record: ChartRecord | undefined;
  manifest: ManifestValues;
}

const SHARED = [...Object.keys(manifestBlock.attributes), ...Object.keys(manifestBlock.blocks)].filter(
  (name) => name in chartBlock.attributes || name in chartBlock.blocks,
);
const SEPARATOR = "---\n";
/** The manifest gets these with entries added or taken out, so the chart's state keeps its own. */
const ADAPTED = ["keep", "sensitive_values", "overrides", "exclude"] as const;

export function priorOf(session: Session, stored: Stored<ChartValues>): Prior {
  const record = recordIn(stored.private);
  // The general parser would take ten times as long over a chart's CRDs.
  if (record) cacheDocuments(session, record.content, () => documentsOf(record.content));
  // Without a record, nothing tells which CRDs came from crds/.
  return { ...stored, record, manifest: asManifest(stored.values, record?.content ?? null, record?.crds ?? [CRD]) };
}

/** `crds` select the objects that are released, never deleted. */
export function asManifest(values: ChartValues, content: string | null, crds: string[] | undefined): ManifestValues;
export function asManifest(
  values: Config,
  content: string | Unknown,
  crds: string[] | undefined,
): Pending<ManifestValues>;
export function asManifest(
  values: Config,
  content: string | null | Unknown,
  crds: string[] = [],
): Pending<ManifestValues> {
  const { keep } = values;
  return {
    ...blankValues(),
    ...pick(values, SHARED),
    content,
    keep: keep instanceof Unknown || crds.length === 0 ? keep : [...(keep ?? []), ...crds],
    sensitive_values: sensitiveValuesOf(values),
  };
}

/** The chart's own attributes, with those of the manifest that stands for it. */
export function asChart<T extends Config>(own: T, manifest: Pending<ManifestValues>): T {
  // After a failure a manifest has no overrides, because its content then includes them.
  const adapted = ADAPTED.filter((name) => manifest[name] !== null);
  return { ...own, ...pick(manifest, SHARED), ...pick(own, adapted) };
}

export function selectorOf(ref: Ref): string {
  return `${groupKindOf(ref)}/${ref.name}`;
}

/** The content of a rendering. The session is told its documents, so that errors name the chart's files. */
export function contentOf(session: Session, rendering: Rendered): string {
  const all = [...rendering.crds, ...rendering.objects];
  // A template may repeat what crds/ has.
  const objects = [...new Map(all.map((object) => [keyOf(refOf(object)), object])).values()];
  const content = objects.map((object) => `${textOf(object)}\n`).join(SEPARATOR);
  cacheDocuments(session, content, () => objects, rendering.sources);
  return content;
}

function cacheDocuments(
  session: Session,
  content: string,
  objects: () => KubeObject[],
  sources?: Rendered["sources"],
): void {
  if (session.contents.byText.has(content)) return;
  const located = objects().map((object) => ({
    object: declaredPartOf(object),
    place: `From ${sources?.get(keyOf(refOf(object))) ?? "the stored rendering"}`,
  }));
  session.contents.byText.set(content, byKey(located));
}

/** A stored rendering has one JSON document on every other line. */
function documentsOf(content: string): KubeObject[] {
  return content ? content.split(`\n${SEPARATOR}`).map((line) => parseJson(line) as KubeObject) : [];
}

export function declaredBy(session: Session, rendering: Rendering): Declaration {
  return { content: contentOf(session, rendering), hooks: rendering.hooks.map(refOf) };
}

export async function planAsManifest(
  session: Session,
  prior: Prior | undefined,
  config: Config,
  { content, hooks = [] }: Declaration = { content: new Unknown() },
): Promise<ManifestPlan> {
  const manifest = asManifest(config, content, prior && (prior.record?.crds ?? [CRD]));
  // A plan with a prior state is no replacement, so a new `cluster` is another name for the same one.
  const earlier = prior && { ...prior.manifest, cluster: known(config.cluster) ?? null };
  return (await planManifest(session, {
    prior: earlier ? withoutEntriesForHooks(earlier, prior.record?.hooks ?? [], session.contents) : null,
    config: withoutEntriesForHooks(manifest, hooks, session.contents),
    private: prior?.private ?? "",
  })) as ManifestPlan;
}

/**
 * For a chart that is updated in any case: a prior state from which the manifest plans an update too. No chart sets
 * `content_wo_version`, so any value there counts as a change.
 */
export function asDue<T extends Prior | undefined>(prior: T): T {
  return prior && { ...prior, manifest: { ...prior.manifest, content_wo_version: "due" } };
}

/** A session in which a plan asks no cluster. */
export function withoutCluster({ stopped, contents }: Session): Session {
  return Object.assign(new Session(stopped), { contents });
}

function pick(values: object, names: readonly string[]): object {
  return Object.fromEntries(names.map((name) => [name, (values as Record<string, unknown>)[name]]));
}

function textOf(object: KubeObject): string {
  try {
    return JSON.stringify(object);
  } catch {
    // It holds a bigint. This way is several times slower.
    return stringify(object);
  }
}
