import type { ChartValues } from "../../../schema/chart.ts";
import type { ManifestValues } from "../../../schema/manifest.ts";
import { Problems } from "../../diagnostics.ts";
import { runHooks } from "../../engine/hooks.ts";
import type { Operation } from "../../engine/operation.ts";
import { asksCluster } from "../../helm/offline.ts";
import type { Rendering } from "../../helm/render.ts";
import { refOf } from "../../kube/object/identity.ts";
import type { Result, Stored } from "../../plugin/api.ts";
import { known, Unknown } from "../../plugin/values.ts";
import type { Planned, Stages } from "../manifest/apply.ts";
import { readState, writeState } from "../manifest/state.ts";
import { hasSameContent } from "../manifest/unchanged.ts";
import { applyAsManifest, type ChartChange, ensureNamespace, hasFailed } from "./apply.ts";
import { formatRelease, INPUTS } from "./arguments.ts";
import {
  asChart,
  asDue,
  asManifest,
  contentOf,
  declaredBy,
  planAsManifest,
  type Rendered,
  selectorOf,
  withoutCluster,
} from "./as-manifest.ts";
import type { Attempt, Charts } from "./charts.ts";
import { deleteHooksIn, hooksAt } from "./hooks.ts";
import { type ChartRecord, withRecord } from "./record.ts";
import { announceSurprises } from "./surprises.ts";

/** What a failed upgrade leaves as it was, so that the next plan shows the same upgrade again. */
const KEPT_ON_FAILURE = [...INPUTS, "chart_version", "app_version", "notes"] as const;

/** An install or an upgrade. */
export async function rollOut(charts: Charts, change: ChartChange): Promise<Result<ChartValues | null>> {
  const { prior, planned, config } = change;
  const attempt = await charts.attempt(config, prior);
  charts.forget(config, prior);
  const { renderer } = attempt;
  const expected = attempt.rendering ?? {
    crds: await renderer.crds(await charts.access(config)),
    objects: [],
    sources: new Map(),
  };
  const rollout = new Rollout(charts, change, attempt, expected);
  // Until the rollout has rendered, the content only says which failed create this one resumes.
  const request = rollout.request(expected);
  const result = await applyAsManifest(charts, change, request, rollout);
  if (result.values === null) return { ...result, values: null };
  if (prior && !rollout.hasWritten) return { ...result, values: prior.values, private: prior.private };

  const stored = { values: result.values, private: result.private ?? "" };
  const { version: chart_version, appVersion: app_version } = renderer.chart;
  const own = { ...(planned as ChartValues), chart_version, app_version, notes: rollout.released?.notes ?? "" };
  if (hasFailed(result)) {
    const kept = Object.fromEntries(prior ? KEPT_ON_FAILURE.map((name) => [name, prior.values[name]]) : []);
    // As after a rollback. The revision counts the failed attempt all the same.
    const isAsBefore = prior?.record && hasSameContent(prior.manifest, stored.values, charts.session.contents);
    const attempted = rollout.recordOf(stored);
    const record = isAsBefore ? { ...prior.record, revision: attempted.revision } : { isStale: true };
    return {
      ...result,
      values: asChart({ ...own, ...kept }, stored.values),
      private: withRecord(stored.private, { ...attempted, ...record }),
    };
  }
  const { manifests, inventory } = stored.values;
  const final = writeState(readState(stored), { manifests: known(planned.manifests) ?? manifests, inventory });
  const summary = `${formatRelease(config)} differs from what the plan showed`;
  return {
    values: asChart(own, final.values),
    private: withRecord(final.private, rollout.recordOf(stored)),
    diagnostics: [
      ...(result.diagnostics ?? []),
      ...announceSurprises(summary, known(planned.manifests), rollout.shown),
    ],
  };
}

/** Helm's order: crds/, the rendering, pre hooks, the objects, post hooks. */
class Rollout implements Stages {
  /** Whether any of the resource's objects may have changed. */
  hasWritten = false;
  /** The rendering, once its pre hooks have passed. */
  released: Rendering | undefined;
  /** The `manifests` that a plan of that rendering has. */
  shown: ManifestValues["manifests"] | undefined;

  constructor(
    private readonly charts: Charts,
    private readonly change: ChartChange,
    private readonly attempt: Attempt,
    private readonly expected: Rendered,
  ) {}

  async before(operation: Operation, writeAhead: (part: Planned) => Promise<void>): Promise<Planned> {
    const { charts, attempt, expected } = this;
    const { config } = this.change;
    const isNamespaceNew = await ensureNamespace(operation, config);
    const snapshot = (): string => JSON.stringify(operation.inventory.entries.map(({ uid, status }) => [uid, status]));
    const earlier = snapshot();
    try {
      if (expected.crds.length > 0) await writeAhead(this.request({ ...expected, objects: [] }));
    } finally {
      this.hasWritten = snapshot() !== earlier;
    }
    const isOutdated = (isNamespaceNew || this.hasWritten) && asksCluster(attempt.renderer);
    const rendering =
      (!isOutdated && attempt.rendering) || (await attempt.renderer.against(await charts.access(config)));
    await this.check(rendering);
    await this.runHooks(operation, "pre", rendering);
    this.released = rendering;
    this.hasWritten = true;
    return this.request(rendering);
  }

  async after(operation: Operation): Promise<void> {
    if (this.released) await this.runHooks(operation, "post", this.released);
  }

  recordOf(stored: Stored<ManifestValues>): ChartRecord {
    const { released, attempt } = this;
    const {
      revision = 1,
      hooks,
      deleteHooks = [],
      capabilities,
      crds: formerCrds = [],
    } = this.change.prior?.record ?? {};
    const selectorsOf = (objects: Rendered["objects"] = []): string[] => objects.map(refOf).map(selectorOf);
    const held = new Set(readState(stored).entries.map(({ ref }) => selectorOf(ref)));
    const templated = new Set(selectorsOf(released?.objects));
    const crds = new Set([...selectorsOf(this.expected.crds), ...formerCrds.filter((one) => !templated.has(one))]);
    return {
      content: stored.values.content ?? "",
      crds: [...crds].filter((one) => held.has(one)),
      hooks: released?.hooks.map(refOf) ?? hooks,
      deleteHooks: released ? deleteHooksIn(released.hooks) : deleteHooks,
      revision: released ? attempt.renderer.release.revision : revision,
      capabilities: released?.capabilities ?? capabilities,
      files: attempt.localDigest,
    };
  }

  private runHooks(operation: Operation, moment: "pre" | "post", { hooks }: Rendering): Promise<void> {
    const event = `${moment}-${this.change.prior ? "upgrade" : "install"}` as const;
    return runHooks(operation, event, hooksAt(event, hooks, this.change.config));
  }

  /** With `manifests` unknown, each entry shows its object as it really is. */
  request(rendered: Rendered): Planned {
    const { prior, planned, config } = this.change;
    const [content, crds] = [contentOf(this.charts.session, rendered), prior?.record?.crds];
    const manifests = new Unknown();
    return { planned: { ...asManifest(planned, content, crds), manifests }, config: asManifest(config, content, crds) };
  }

  /** Throws if an argument does not fit the rendering, as when a selector matches nothing. */
  private async check(rendering: Rendering): Promise<void> {
    const { session } = this.charts;
    const { prior, config } = this.change;
    const plan = await planAsManifest(withoutCluster(session), asDue(prior), config, declaredBy(session, rendering));
    const errors = (plan.diagnostics ?? []).filter(({ severity }) => severity === "error");
    if (errors.length > 0) throw new Problems(errors);
    this.shown = known(plan.values.manifests);
  }
}
