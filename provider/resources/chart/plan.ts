import { type ChartValues, chartBlock } from "../../../schema/chart.ts";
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
import { UNREAD_RELEASE } from "../../inventory/private-state.ts";
import type { KubeObject } from "../../kube/object/identity.ts";
import { argumentsOf, haveSameArguments } from "../../lifecycle/arguments.ts";
import type { Connected } from "../../lifecycle/connect.ts";
import { objectsOf } from "../../lifecycle/content.ts";
import type { ClusterName } from "../../lifecycle/session.ts";
import type { ObjectsProposal, Proposal } from "../../lifecycle/source.ts";
import { isSettled } from "../../lifecycle/state.ts";
import { isWhollyKnown, known, Unknown } from "../../plugin/values.ts";
import {
  areKnown,
  type Config,
  haveSameInputs,
  INPUTS,
  LOGIN,
  releaseNameOf,
  withDefaults,
  withoutWriteOnly,
} from "./arguments.ts";
import type { Attempts } from "./attempt.ts";
import { isChartMissing } from "./charts.ts";
import { type Prior, releaseOf, renderedContent, storedContent, storedRenderingOf } from "./content.ts";
import { expectedRevision, revisionOf } from "./history.ts";
import { PlanMemory } from "./plan-memory.ts";
import { contentToTry } from "./reveal.ts";
import { sketch } from "./sketch.ts";
import { hasWriteOnly, renderBlind } from "./write-only.ts";

/** Unknown notes also tell the apply that it is to make a revision. */
const PENDING = { chart_version: new Unknown(), app_version: new Unknown(), notes: new Unknown() };

export async function propose(
  attempts: Attempts,
  prior: Prior | undefined,
  given: Config,
): Promise<Proposal<ChartValues>> {
  if (prior?.release?.revision === UNREAD_RELEASE.revision) {
    throw new Problem(
      "The Helm release has not been read yet",
      "A refresh does that. Plan once without -refresh=false.",
    );
  }
  const config = withDefaults(given);
  const values = { ...withoutWriteOnly(config), ...(prior && keptValues(prior.values, config)) };
  if (prior && (await attempts.isRenderingCurrent(prior, config)))
    return proposeStored(attempts, prior, config, values);

  const isLoadable = attempts.charts.hasHelm && areKnown(config, [...INPUTS, ...LOGIN, "set_wo"]);
  if (isLoadable && !isChartMissing(config as ChartValues)) {
    const proposal = await proposeRendering(attempts, prior, config as ChartValues);
    return { ...proposal, values: { ...values, ...PENDING, ...proposal.values } };
  }
  const content = renderedContent(config);
  const detail = "There is no such folder or archive. The apply fails, unless something that it does first writes it.";
  const warnings = isLoadable ? [warning(`The chart ${config.chart} is not there yet`, detail)] : [];
  const planned = (prior && (await sketch(attempts, prior, config))) ?? { content };
  return { changes: "objects", values: { ...values, ...PENDING }, planned, expected: { content }, warnings };
}

/** The arguments whose planned value is the prior one, because their change means nothing. */
function keptValues(prior: ChartValues, config: Config): Partial<Config> {
  const alone = (values: Config): ChartValues =>
    ({ ...prior, values: values.values, set: null, set_list: null, set_sensitive: null }) as ChartValues;
  const kept = [
    "repository_username" as const,
    "repository_password" as const,
    ...(known(config.values) && haveSameInputs(alone(prior), alone(config)) ? (["values"] as const) : []),
  ];
  // Terraform lets a plan keep a prior value only in place of another.
  return Object.fromEntries(
    kept.flatMap((name) => (prior[name] !== null && known(config[name]) != null ? [[name, prior[name]]] : [])),
  );
}

/** The stored rendering is applied again: as a repair, or as a new revision if the latest is not the state's. */
async function proposeStored(
  attempts: Attempts,
  prior: Prior,
  config: Config,
  planned: Config,
): Promise<Proposal<ChartValues>> {
  const { chart_version, app_version, notes } = prior.values;
  const latest = prior.release?.latest;
  const isSame = haveSameArguments(prior.values, planned, argumentsOf(chartBlock));
  if (!latest && isSame && isSettled(prior)) return { changes: "nothing" };

  const content = storedContent(config, prior, "intended");
  const values = { ...planned, chart_version, app_version, notes: latest ? new Unknown() : notes };
  const context = latest && areKnown(config, LOGIN) ? await connectIfAny(attempts, config, prior) : undefined;
  const next = context
    ? await attempts.plan(config as ChartValues, prior, context.cluster)
    : latest && expectedRevision(prior);
  const release = releaseOf(config, content, next && revisionOf(next));
  return {
    changes: "objects",
    values,
    planned: { content, release: releaseOf(config, content, latest && revisionOf(expectedRevision(prior))) },
    expected: { content: (await contentToTry(attempts, config, prior)) ?? content, release },
    warnings: next?.warnings ?? [],
  };
}

/**
 * The planned values come from a rendering that asks no cluster. The dry run and the warnings come from one that does,
 * wherever there is a cluster.
 */
async function proposeRendering(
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

async function connectIfAny(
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
