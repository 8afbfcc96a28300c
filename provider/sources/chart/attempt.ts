import { createHash } from "node:crypto";
import type { ChartValues } from "../../../schema/chart.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import type { Chart } from "../../helm/chart.ts";
import { withRecordedValues } from "../../helm/generated.ts";
import { isOriginOf } from "../../helm/origin.ts";
import type { Renderer } from "../../helm/render.ts";
import type { KubeObject } from "../../kube/object/identity.ts";
import {
  areKnown,
  type Config,
  checkAdoptedValues,
  haveSame,
  haveSameInputs,
  INPUTS,
  LOGIN,
  valuesOf,
  withoutWriteOnly,
} from "./arguments.ts";
import { rendersAsRecorded } from "./as-recorded.ts";
import { type Charts, isChartMissing, localDigestOf } from "./charts.ts";
import { type Prior, storedRenderingOf } from "./content.ts";
import { expectedRevision, isUninstalled, type NextRevision, nextRevision } from "./history.ts";
import { type SecretRendering, withVisiblePart } from "./write-only.ts";

/** An install or an upgrade, from its plan to its apply. */
export interface Attempt extends NextRevision {
  renderer: Renderer;
  localDigest: string | undefined;
  /** What the plan got from the cluster. */
  rendering?: SecretRendering;
}

/** Terraform plans again just before it applies, in the same process. So the apply sends what that plan has tried. */
export class Attempts {
  /** The write-only values that records have held. */
  readonly recordedSecrets = new Set<string>();
  private readonly planned = new Map<string, Attempt>();

  constructor(readonly charts: Charts) {}

  /** Without a cluster, it goes by the state alone. */
  async plan(config: ChartValues, prior: Prior | undefined, cluster: Cluster | undefined): Promise<Attempt> {
    const chart = await this.load(config, prior);
    const next = cluster ? await nextRevision(cluster, config, chart, prior) : expectedRevision(prior);
    const renderer = this.charts.renderer(config, chart, next.revision, next.action === "upgrade");
    const attempt = { ...next, renderer, localDigest: localDigestOf(config) };
    if (cluster) this.planned.set(keyFor(config, prior), attempt);
    return attempt;
  }

  async take(config: ChartValues, prior: Prior | undefined): Promise<Attempt> {
    const key = keyFor(config, prior);
    const attempt =
      this.planned.get(key) ??
      (await this.plan(config, prior, (await this.charts.session.connect(config.cluster)).cluster));
    this.planned.delete(key);
    return attempt;
  }

  load(config: ChartValues, prior: Prior | undefined): Promise<Chart> {
    return this.charts.load(config, versionToPull(config, prior), { fresh: !prior });
  }

  /** Against the cluster. An attempt that is taken up keeps the values that it has generated. */
  async render({ renderer, recorded }: Attempt, config: ChartValues): Promise<SecretRendering> {
    const access = await this.charts.access(config);
    const [rendering, again] = await Promise.all([renderer.against(access), recorded && renderer.against(access)]);
    if (!recorded || !again) return withVisiblePart(this.charts, config, renderer, rendering);
    const restored = (part: "objects" | "hooks"): KubeObject[] =>
      withRecordedValues(rendering[part], again[part], recorded[part]);
    const kept = { ...rendering, objects: restored("objects"), hooks: restored("hooks"), notes: recorded.notes };
    return withVisiblePart(this.charts, config, renderer, kept);
  }

  /** Whether the stored rendering is that of these arguments. Starts no helm, unless Helm itself made that rendering. */
  async isRenderingCurrent(prior: Prior, config: Config): Promise<boolean> {
    const { values, release } = prior;
    if (!release || release.isStale || isUninstalled(prior) || !areKnown(config, INPUTS)) return false;
    // A new revision would record the values that set_wo has now.
    if (release.isConcealed && release.latest) return false;
    const inputs = config as ChartValues;
    if (isChartMissing(inputs)) return false;
    const origin = release.isImported ? storedRenderingOf(release).origin : undefined;
    if (origin) checkAdoptedValues(config, origin.values);
    if (haveSameInputs(values, config) && localDigestOf(inputs) === release.files) return true;
    // Rendering again would generate new passwords and checksums, and so restart pods.
    if (origin === undefined || !this.charts.hasHelm || !areKnown(config, LOGIN)) return false;
    const chart = await this.load(inputs, prior);
    if (!haveSame(values, config, ["set_wo_revision"])) return false;
    if (!isOriginOf(origin, chart, valuesOf(withoutWriteOnly(config)))) return false;
    if (release.isConcealed) return haveSame(values, config, ["postrender"]);
    return rendersAsRecorded(this.charts, inputs, chart, release);
  }
}

/** A range is resolved once. So is no version at all, which after an import or a move means the installed one. */
function versionToPull(config: ChartValues, prior: Prior | undefined): string | null {
  if (!prior?.values.chart_version) return config.version;
  const { chart, version, chart_version: resolved } = prior.values;
  const isAsBefore = chart === config.chart && version === config.version;
  const isAsImported = prior.release?.isImported && storedRenderingOf(prior.release).origin && !config.version;
  return isAsBefore || isAsImported ? resolved : config.version;
}

function keyFor(config: ChartValues, prior: Prior | undefined): string {
  const inputs = [...INPUTS.map((name) => config[name]), config.set_wo, config.cluster, prior?.values.id];
  return createHash("sha256").update(JSON.stringify(inputs)).digest("hex");
}
