import { type ChartValues, chartBlock } from "../../../schema/chart.ts";
import { Problem, warning } from "../../diagnostics.ts";
import { UNREAD_RELEASE } from "../../inventory/private-state.ts";
import { argumentsOf, haveSameArguments } from "../../lifecycle/arguments.ts";
import type { Proposal } from "../../lifecycle/source.ts";
import { isSettled } from "../../lifecycle/state.ts";
import { known, Unknown } from "../../plugin/values.ts";
import { areKnown, type Config, haveSameInputs, INPUTS, LOGIN, withDefaults, withoutWriteOnly } from "./arguments.ts";
import type { Attempts } from "./attempt.ts";
import { isChartMissing } from "./charts.ts";
import { type Prior, releaseOf, renderedContent, storedContent } from "./content.ts";
import { expectedRevision, revisionOf } from "./history.ts";
import { connectIfAny, proposeRendering } from "./plan-rendering.ts";
import { contentToTry } from "./reveal.ts";
import { sketch } from "./sketch.ts";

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
  const detail =
    "It is no archive, and no folder with a Chart.yaml. The apply fails, unless something that it does first writes it.";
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
