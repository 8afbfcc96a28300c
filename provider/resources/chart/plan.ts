import type { ChartValues } from "../../../schema/chart.ts";
import { type Diagnostic, diagnosticsOf, Problem } from "../../diagnostics.ts";
import { isOriginOf } from "../../helm/origin.ts";
import type { PlanRequest, Result } from "../../plugin/api.ts";
import { Unknown } from "../../plugin/values.ts";
import { planManifest } from "../manifest/plan.ts";
import { leavesItsCluster } from "../manifest/relocate.ts";
import { readState } from "../manifest/state.ts";
import {
  areKnown,
  type Config,
  checkAdoptedValues,
  haveSame,
  haveSameInputs,
  INPUTS,
  LOGIN,
  validateChartArguments,
  valuesOf,
  withDefaults,
  withoutSecrets,
} from "./arguments.ts";
import { asChart, asDue, type Prior, planAsManifest, priorOf } from "./as-manifest.ts";
import { type Charts, localDigestOf, versionToPull } from "./charts.ts";
import { announceHooks } from "./hooks.ts";
import { planRendering } from "./plan-rendering.ts";
import { awaitsRelease, carriedOver } from "./record.ts";

const NAMING = ["name", "namespace"] as const;
const OWN_ARGUMENTS = [...INPUTS, ...LOGIN, "create_namespace", "wait", "cluster", "overrides", "exclude"] as const;

export async function planChart(charts: Charts, request: PlanRequest<ChartValues>): Promise<Result<Config | null>> {
  if (awaitsRelease(request.private)) {
    throw new Problem(
      "The Helm release has not been read yet",
      "A refresh does that. Plan once without -refresh=false.",
    );
  }
  const prior = request.prior
    ? priorOf(charts.session, { values: request.prior, private: request.private })
    : undefined;
  if (request.config === null) return planDestroy(charts, prior);
  const config = withDefaults(request.config);
  validateChartArguments(config);
  const replace = prior ? await replacingArguments(charts, prior, config) : [];
  try {
    // Terraform plans a replacement twice, and shows only the warnings of this first call.
    const destroy = replace.length > 0 ? await planDestroy(charts, prior) : undefined;
    const plan = await planRelease(charts, destroy ? undefined : prior, config);
    const diagnostics: Diagnostic[] = [...(destroy?.diagnostics ?? []), ...(plan.diagnostics ?? [])];
    return {
      ...plan,
      replace,
      private: carriedOver(request.private, plan.private),
      diagnostics: withoutSecrets(diagnostics, config),
    };
  } catch (error) {
    return { values: config, diagnostics: withoutSecrets(diagnosticsOf(error), config) };
  }
}

async function replacingArguments({ session }: Charts, prior: Prior, config: Config): Promise<string[]> {
  const state = readState({ values: prior.manifest, private: prior.private });
  const renamed = NAMING.filter((name) => !haveSame(prior.values, config, [name]));
  return (await leavesItsCluster(session, state, config.cluster)) ? [...renamed, "cluster"] : renamed;
}

async function planRelease(charts: Charts, prior: Prior | undefined, config: Config): Promise<Result<Config>> {
  if (prior?.record && (await isRenderingCurrent(charts, prior, config))) {
    const { intended, content, hooks, origin } = prior.record;
    // An imported manifest plans nothing while it matches. If the chart is updated all the same, so must it be.
    const isDue = origin && !haveSame(prior.values, { ...config, wait: config.wait ?? true }, OWN_ARGUMENTS);
    const plan = await planAsManifest(charts.session, isDue ? asDue(prior) : prior, config, {
      content: intended ?? content,
      hooks,
    });
    const { chart_version, app_version, notes } = prior.values;
    return { ...plan, values: asChart({ ...config, chart_version, app_version, notes }, plan.values) };
  }
  // Unknown notes also tell the apply that it is to render.
  const pending = { ...config, chart_version: new Unknown(), app_version: new Unknown(), notes: new Unknown() };
  if (charts.hasHelm && areKnown(config, [...INPUTS, ...LOGIN])) return planRendering(charts, asDue(prior), pending);
  const plan = await planAsManifest(charts.session, prior, config);
  return { ...plan, values: asChart(pending, plan.values) };
}

/** Whether the stored rendering is that of these arguments. Starts no helm, unless Helm itself made that rendering. */
async function isRenderingCurrent(charts: Charts, prior: Prior, config: Config): Promise<boolean> {
  const { values, record } = prior;
  if (record === undefined || record.isStale || !areKnown(config, INPUTS)) return false;
  const inputs = config as ChartValues;
  if (record.origin) checkAdoptedValues(config, record.origin.values);
  if (haveSameInputs(values, config) && localDigestOf(inputs) === record.files) return true;
  // Rendering again would generate new passwords and checksums, and so restart pods.
  if (record.origin === undefined || !charts.hasHelm || !areKnown(config, LOGIN)) return false;
  return isOriginOf(record.origin, await charts.load(inputs, versionToPull(inputs, prior)), valuesOf(config));
}

async function planDestroy({ session }: Charts, prior: Prior | undefined): Promise<Result<null>> {
  if (prior === undefined) return { values: null };
  const plan = await planManifest(session, { prior: prior.manifest, config: null, private: prior.private });
  return {
    values: null,
    private: carriedOver(prior.private, plan.private),
    diagnostics: [
      ...(plan.diagnostics ?? []),
      ...announceHooks("delete", prior.record?.deleteHooks ?? [], prior.values),
    ],
  };
}
