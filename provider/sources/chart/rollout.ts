import type { ChartValues } from "../../../schema/chart.ts";
import type { DesiredRelease } from "../../changeset/release.ts";
import type { Operation } from "../../engine/operation.ts";
import { asksCluster } from "../../helm/offline.ts";
import { newRecord, type ReleaseRecord } from "../../helm/record.ts";
import type { StoredRelease } from "../../inventory/private-state.ts";
import { packRendering, type StoredRendering } from "../../inventory/stored-rendering.ts";
import { type KubeObject, keyOf, refOf, uidOf } from "../../kube/object/identity.ts";
import { equal } from "../../kube/object/json.ts";
import { type Content, objectsOf } from "../../lifecycle/content.ts";
import type { Rollout, Target } from "../../lifecycle/source.ts";
import { known, Unknown } from "../../plugin/values.ts";
import { type Config, INPUTS, valuesOf } from "./arguments.ts";
import type { Attempt, Attempts } from "./attempt.ts";
import { localDigestOf } from "./charts.ts";
import { type Prior, releaseOf, renderedContent, storedContent, storedRenderingOf } from "./content.ts";
import { revisionOf } from "./history.ts";
import { type Revealing, revealingAll, revealingByRecord, visibleDocuments } from "./reveal.ts";
import type { SecretRendering } from "./write-only.ts";

/** What a failed upgrade leaves as it was, so that the next plan shows the same upgrade again. */
const KEPT_ON_FAILURE = [...INPUTS, "chart_version", "app_version", "notes"] as const;

/** A chart's part of an apply: a new revision, or a repair, which starts no helm and runs no hooks. */
export class ChartRollout implements Rollout<ChartValues> {
  private readonly args: ChartValues;
  private attempt: Attempt | undefined;
  private rendering: SecretRendering | undefined;
  private content: Content | undefined;
  private revealing: Revealing | undefined;
  private previousContent: Content | undefined;
  private needsRendering = false;

  constructor(
    private readonly attempts: Attempts,
    private readonly prior: Prior | undefined,
    private readonly planned: Config,
    config: ChartValues,
  ) {
    // A plan keeps the prior login, which may have expired.
    const { repository_username, repository_password, set_wo } = config;
    this.args = { ...planned, repository_username, repository_password, set_wo, notes: null } as ChartValues;
  }

  async previous(): Promise<Content | undefined> {
    const { attempts, args, prior } = this;
    this.previousContent = prior?.content;
    if (!prior?.release?.isConcealed) return undefined;
    const isRepair = !(this.planned.notes instanceof Unknown);
    this.revealing = await (isRepair ? revealingAll(attempts, args, prior) : revealingByRecord(attempts, prior));
    this.previousContent = storedContent(prior.values, prior, "sent", this.revealing);
    return this.previousContent;
  }

  /** The namespace, and crds/: the chart may ask the cluster about them. */
  async prerequisites(): Promise<Target> {
    const { attempts, args, prior } = this;
    if (this.planned.notes instanceof Unknown) {
      this.attempt = await attempts.take(args, prior);
      this.needsRendering = !prior || !(await attempts.isRenderingCurrent(prior, args));
    }
    const { renderer, rendering } = this.attempt ?? {};
    const crds =
      renderer && this.needsRendering
        ? (rendering?.crds ?? (await renderer.crds(await attempts.charts.access(args))))
        : [];
    const content = renderedContent(args, { crds, objects: [], hooks: [], sources: rendering?.sources ?? new Map() });
    return { content, release: releaseOf(args, content) };
  }

  async target(isOutdated: boolean): Promise<Target> {
    const { attempts, attempt, args, prior } = this;
    if (attempt && this.needsRendering) {
      const isCurrent = !asksCluster(attempt.renderer) || !(isOutdated || (args.create_namespace && !prior));
      this.rendering = (isCurrent && attempt.rendering) || (await attempts.render(attempt, args));
    }
    const content =
      this.rendering || !prior
        ? renderedContent(args, this.rendering)
        : storedContent(args, prior, "intended", this.revealing);
    this.content = content;
    if (attempt === undefined) {
      const { revision, progress } = prior?.release ?? {};
      return { content, release: releaseOf(args, content, { revision, progress, createsNamespace: false }) };
    }
    const release = releaseOf(args, content, { ...revisionOf(attempt), createsNamespace: false });
    return {
      content,
      release: { ...release, record: this.recordOf(release, attempt, content) },
      inherited: attempt.inherited,
    };
  }

  stateAfter(operation: Operation, sent?: readonly KubeObject[]): Pick<Prior, "values" | "release"> {
    const { prior, attempt, content, previousContent } = this;
    const rendering = this.rendering?.visible ?? this.rendering;
    const isConcealed = Boolean(this.args.set_wo_revision) || undefined;
    const stored = prior?.release && storedRenderingOf(prior.release);
    const chart = attempt?.renderer.chart;
    const values = {
      ...this.planned,
      chart_version: known(this.planned.chart_version) ?? chart?.version ?? "",
      app_version: known(this.planned.app_version) ?? chart?.appVersion ?? "",
      notes: rendering?.notes ?? prior?.values.notes ?? "",
    } as ChartValues;
    const documents = objectsOf(content?.visible().documents()?.written);
    const next: StoredRendering = {
      documents,
      hooks: (rendering ?? stored)?.hooks ?? [],
      capabilities: (rendering ?? stored)?.capabilities,
    };
    const revision = this.revisionAfter(operation, sent !== undefined);
    if (sent === undefined) {
      const isImported = attempt ? undefined : prior?.release?.isImported;
      return {
        values,
        release: {
          ...revision,
          rendering: packRendering(next),
          files: attempt ? attempt.localDigest : localDigestOf(this.args),
          isImported,
          isConcealed,
        },
      };
    }

    const kept = Object.fromEntries(prior ? KEPT_ON_FAILURE.map((name) => [name, prior.values[name]]) : []);
    if (prior?.release && previousContent && declaresExactly(previousContent, sent)) {
      const { overrides, exclude } = prior.values;
      return {
        values: { ...values, ...kept, overrides, exclude },
        release: { ...prior.release, latest: undefined, ...revision },
      };
    }
    // The documents that were sent have the overrides in them.
    const intended = rendering || !stored ? undefined : (stored.intended ?? stored.documents);
    const hasSecrets = isConcealed ?? prior?.release?.isConcealed;
    const visible = hasSecrets ? visibleDocuments(sent, content, previousContent) : [...sent];
    const mix = packRendering({ ...next, documents: visible, intended });
    return {
      values: { ...values, ...kept, overrides: null, exclude: null },
      release: {
        ...prior?.release,
        ...revision,
        rendering: mix,
        isConcealed: hasSecrets,
        isStale: prior?.release?.isStale || !intended,
      },
    };
  }

  /** A revision that was interrupted, or that failed to restore the configuration, is left for the next refresh to find. */
  private revisionAfter(
    { release, record, options, isInterrupted }: Operation,
    hasFailed: boolean,
  ): Pick<StoredRelease, "revision" | "record" | "latest"> {
    const { revision = 1, record: earlier, latest } = this.prior?.release ?? {};
    const isLeftOpen = hasFailed && (isInterrupted || latest !== undefined);
    if (!release || release.action === "repair" || isLeftOpen) return { revision, record: earlier, latest };
    return { revision: release.revision, record: record ? { uid: uidOf(record), holder: options.owner } : earlier };
  }

  private recordOf(release: DesiredRelease, { renderer, firstDeployed }: Attempt, content: Content): ReleaseRecord {
    const { name, namespace, revision, action } = release;
    const crds = content.documents()?.crds;
    return newRecord({
      ...{ name, namespace, revision, firstDeployed },
      status: action === "install" ? "pending-install" : "pending-upgrade",
      chart: renderer.chart,
      values: valuesOf(this.args),
      objects: [...(content.declared() ?? [])].flatMap(([key, { object }]) => (crds?.has(key) ? [] : object)),
      hooks: content.hooks(),
      sources: this.rendering?.sources ?? new Map(),
      notes: this.rendering?.notes ?? this.prior?.values.notes ?? "",
      now: new Date(),
    });
  }
}

function declaresExactly(content: Content, documents: readonly KubeObject[]): boolean {
  const declared = content.declared();
  return (
    declared?.size === documents.length && documents.every((one) => equal(declared.get(keyOf(refOf(one)))?.object, one))
  );
}
