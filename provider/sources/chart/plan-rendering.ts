import type { ChartValues } from "../../../schema/chart.ts";
import { hasCause } from "../../cluster/error.ts";
import { type Diagnostic, Problem, warning } from "../../diagnostics.ts";
import { ASSUMED_CAPABILITIES } from "../../helm/capabilities.ts";
import { changedSecretKeys } from "../../helm/generated.ts";
import {
  asksCluster,
  failsWhereItAsksCluster,
  isDeterministic,
  looksUp,
  mayRenderWithCluster,
  renderOffline,
} from "../../helm/offline.ts";
import { HelmError } from "../../helm/program.ts";
import type { Rendering } from "../../helm/render.ts";
import type { KubeObject } from "../../kube/object/identity.ts";
import type { Connected } from "../../lifecycle/connect.ts";
import { objectsOf } from "../../lifecycle/content.ts";
import type { ClusterName } from "../../lifecycle/session.ts";
import type { ObjectsProposal } from "../../lifecycle/source.ts";
import { isWhollyKnown } from "../../plugin/values.ts";
import { type Config, releaseNameOf } from "./arguments.ts";
import type { Attempts } from "./attempt.ts";
import { type Prior, releaseOf, renderedContent, storedRenderingOf } from "./content.ts";
import { expectedRevision, revisionOf } from "./history.ts";
import { PlanMemory } from "./plan-memory.ts";
import { hasWriteOnly, renderBlind } from "./write-only.ts";

/**
 * The planned values come from a rendering that asks no cluster. The dry run and the warnings come from one that does,
 * wherever there is a cluster.
 */
export async function proposeRendering(
  attempts: Attempts,
  prior: Prior | undefined,
  config: ChartValues,
): Promise<Omit<ObjectsProposal<ChartValues>, "values"> & { values: Partial<Config> }> {
  const { charts } = attempts;
  // Started early. A failure is thrown where the version is awaited.
  charts.helm.supportedVersion().catch(() => {});
  const context = await connectIfAny(attempts, config, prior);
  // The plan that replaces a chart is not told of it, and its release is gone by the time of the install.
  const isReplacement = !prior && context?.run.releases.has(releaseNameOf(config));
  const attempt = await attempts.plan(config, prior, isReplacement ? undefined : context?.cluster);
  const { chart } = attempt.renderer;
  const { revision, action } = expectedRevision(prior);
  const isAsExpected = revision === attempt.revision && action === attempt.action;
  const renderer = isAsExpected ? attempt.renderer : charts.renderer(config, chart, revision, action === "upgrade");
  const memory = new PlanMemory(config, prior, renderer, await charts.helm.supportedVersion());
  const recalled = isWhollyKnown(config) ? await memory.recall() : undefined;

  const capabilities = prior?.release && storedRenderingOf(prior.release).capabilities;
  const rendering = context && attempts.render(attempt, config);
  const tryOffline = (): Promise<Tried> =>
    hasWriteOnly(config)
      ? tried(
          renderBlind(charts, config, renderer, capabilities ?? ASSUMED_CAPABILITIES),
          (error) => error instanceof HelmError,
        )
      : tried(
          (isAsExpected && isDeterministic(renderer) && rendering) ||
            renderOffline(renderer, capabilities ?? ASSUMED_CAPABILITIES),
          (error) => mayRenderWithCluster(renderer, error),
        );
  const [online, early] = await Promise.all([
    rendering && tried(rendering, (error) => error instanceof HelmError),
    recalled ? undefined : tryOffline(),
  ]);
  const real = online?.rendering;
  const offline = early ?? (real ? {} : await tryOffline());
  if (online?.error && !offline.rendering && !failsWhereItAsksCluster(renderer, online.error)) throw online.error;
  attempt.rendering = real;

  const name = releaseNameOf(config);
  const warnings = [...(attempt.warnings ?? [])];
  if (offline.error) {
    const detail = `The chart does not render without a cluster${hasWriteOnly(config) ? " and the values of set_wo" : ""}:\n\n${offline.error.message}`;
    warnings.push(warning(`The manifests of ${name} are unknown until apply`, detail));
  }
  if (online?.error) {
    const detail = `The apply fails, unless something that it does first cures this:\n\n${online.error.detail}`;
    warnings.push(warning(`${name} does not render against the cluster yet`, detail));
  }
  if (real && prior) {
    const again = async (): Promise<KubeObject[]> => (await attempts.render(attempt, config)).objects;
    warnings.push(...(await announceRegenerated(name, objectsOf(prior.content.declared()), real.objects, again)));
  }

  const planned = renderedContent(config, offline.rendering);
  // Where the cluster may add objects or take some away, an offline rendering cannot tell what will be pruned.
  const isReliable = real ? real === offline.rendering : !asksCluster(renderer);
  const content = isReliable ? planned : renderedContent(config, real);
  const release = releaseOf(config, real ? content : planned, revisionOf(attempt));
  return {
    changes: "objects",
    values: { chart_version: chart.version, app_version: chart.appVersion },
    planned: {
      content: planned,
      release: releaseOf(config, planned, { revision, action }),
      // What comes from `set_wo` counts as generated.
      regenerates: !looksUp(renderer) || config.set_wo_revision !== (prior?.values.set_wo_revision ?? null),
    },
    expected: { content, release, inherited: attempt.inherited },
    warnings,
    memory: offline.error ? undefined : { recalled, keep: (computed) => memory.keep(computed) },
    isGuess: asksCluster(renderer) && !capabilities,
  };
}

interface Tried {
  rendering?: Rendering;
  error?: Problem;
}

function tried(work: Promise<Rendering>, isTolerated: (error: Problem) => boolean): Promise<Tried> {
  return work.then(
    (rendering) => ({ rendering }),
    (error) => (error instanceof Problem && isTolerated(error) ? { error } : Promise.reject(error)),
  );
}

export async function connectIfAny(
  { charts: { session } }: Attempts,
  config: Config,
  prior: Prior | undefined,
): Promise<Connected | undefined> {
  if (!session.isClusterKnown(config.cluster)) return undefined;
  const context = await session.connect(config.cluster as ClusterName);
  try {
    await context.cluster.context();
    return context;
  } catch (error) {
    // The same apply may write the file.
    if (prior || !hasCause(error, "no kubeconfig yet")) throw error;
    return undefined;
  }
}

/** Warns of Secret values that an upgrade changes, and that a second rendering changes again. */
async function announceRegenerated(
  release: string,
  stored: readonly KubeObject[],
  rendered: readonly KubeObject[],
  renderAgain: () => Promise<readonly KubeObject[]>,
): Promise<Diagnostic[]> {
  const changing = changedSecretKeys(stored, rendered);
  if (changing.size === 0) return [];
  const varying = changedSecretKeys(rendered, await renderAgain());
  const lines = [...changing].flatMap(([secret, keys]) => {
    const generated = keys.filter((key) => varying.get(secret)?.includes(key));
    return generated.length > 0 ? `  ${secret}: ${generated.join(", ")}` : [];
  });
  if (lines.length === 0) return [];
  const detail = "The chart does not look them up, so each upgrade replaces them. To keep them, give them as values.";
  return [warning(`Secret keys of ${release} will be generated anew`, `${detail}\n\n${lines.join("\n")}`)];
}
