import type { ChartValues } from "../../../schema/chart.ts";
import { hasCause } from "../../cluster/error.ts";
import { type Diagnostic, Problem, warning } from "../../diagnostics.ts";
import { asksCluster, failsWhereItAsksCluster, mayRenderWithCluster } from "../../helm/offline.ts";
import { HelmError } from "../../helm/program.ts";
import type { Rendering } from "../../helm/render.ts";
import type { KubectlCluster } from "../../kubectl/cluster.ts";
import type { Result } from "../../plugin/api.ts";
import { known, Unknown } from "../../plugin/values.ts";
import { documentsIn, objectsOf } from "../manifest/documents.ts";
import { type Config, formatRelease } from "./arguments.ts";
import { asChart, declaredBy, type ManifestPlan, type Prior, planAsManifest, withoutCluster } from "./as-manifest.ts";
import type { Charts } from "./charts.ts";
import { type Forecast, foresee } from "./foresee.ts";
import { announceHooks } from "./hooks.ts";
import { foreseenIn, PlanMemory } from "./plan-memory.ts";
import { announceRegenerated, announceSurprises } from "./surprises.ts";

/**
 * Plans an install or an upgrade whose inputs are known. The planned values come from a rendering that asks no
 * cluster. The dry run and the warnings come from one that does, wherever there is a cluster.
 */
export async function planRendering(charts: Charts, prior: Prior | undefined, config: Config): Promise<Result<Config>> {
  const { session } = charts;
  const inputs = config as ChartValues;
  const release = formatRelease(inputs);
  // Started early. A failure is thrown where the version is awaited.
  charts.helm.supportedVersion().catch(() => {});
  const [cluster, attempt] = await Promise.all([clusterIfAny(charts, inputs, prior), charts.attempt(inputs, prior)]);
  const { renderer } = attempt;
  const memory = new PlanMemory(config, prior, renderer, await charts.helm.supportedVersion());
  const recalled = await memory.recall();

  // An override, for one, may select an object that only the cluster's capabilities bring.
  const mayPassWithCluster = (error: Problem): boolean =>
    error instanceof HelmError ? mayRenderWithCluster(renderer, error) : asksCluster(renderer);
  const access = await cluster?.readOnlyAccess();
  const rendering = access && renderer.against(access);
  const offline = (): Promise<Tried<Forecast>> =>
    tried(foresee(charts, prior, config, renderer, rendering), mayPassWithCluster);
  const [online, early] = await Promise.all([
    rendering && tried(rendering, (error) => error instanceof HelmError),
    recalled ? undefined : offline(),
    // Helm starts beside kubectl, whose failure is then the cause to report.
    cluster?.api.open(),
  ]);
  const real = online?.value;
  const { value: forecast, error: offlineError } = early ?? (real ? {} : await offline());
  if (online?.error && !forecast && !failsWhereItAsksCluster(renderer, online.error)) throw online.error;
  attempt.rendering = real;

  // Where the cluster may add objects or take some away, the forecast cannot tell what will be pruned.
  const reliable = real || asksCluster(renderer) ? undefined : forecast;
  const plan = reliable?.plan ?? (await planAsManifest(session, prior, config, real && declaredBy(session, real)));
  const planWithoutContent = (): Promise<ManifestPlan> => planAsManifest(withoutCluster(session), prior, config);
  const shown = recalled ?? foreseenIn(forecast?.plan ?? (await planWithoutContent()));
  if (forecast && !recalled) await memory.keep(shown);

  const diagnostics: Diagnostic[] = [
    ...(plan.diagnostics ?? []),
    ...announceHooks(prior ? "upgrade" : "install", (real ?? forecast?.rendering)?.hooks ?? [], inputs),
  ];
  if (offlineError) {
    const detail = `The chart does not render without a cluster:\n\n${offlineError.message}`;
    diagnostics.push(warning(`The manifests of ${release} are unknown until apply`, detail));
  }
  if (online?.error) {
    const detail = `The apply fails, unless something that it does first cures this:\n\n${online.error.detail}`;
    diagnostics.push(warning(`${release} does not render against the cluster yet`, detail));
  }
  if (real && access) {
    const summary = `${release} will differ from what the plan shows`;
    const stored = prior ? objectsOf(documentsIn(prior.manifest, session.contents)) : [];
    const renderAgain = async (): Promise<Rendering["objects"]> => (await renderer.against(access)).objects;
    diagnostics.push(
      ...announceSurprises(summary, known(shown.manifests), known(plan.values.manifests)),
      ...(await announceRegenerated(release, stored, real.objects, renderAgain)),
    );
  }
  const { version, appVersion } = renderer.chart;
  const values = {
    ...asChart(config, plan.values),
    ...shown,
    // Until the chart has met its cluster, even the list of its objects is a guess.
    ...(asksCluster(renderer) && !prior?.record?.capabilities && { inventory: new Unknown() }),
    chart_version: version,
    app_version: appVersion,
  };
  return { ...plan, values, diagnostics };
}

interface Tried<T> {
  value?: T;
  error?: Problem;
}

function tried<T>(work: Promise<T>, isTolerated: (error: Problem) => boolean): Promise<Tried<T>> {
  return work.then(
    (value) => ({ value }),
    (error) => (error instanceof Problem && isTolerated(error) ? { error } : Promise.reject(error)),
  );
}

async function clusterIfAny(
  { session }: Charts,
  { cluster: name }: ChartValues,
  prior: Prior | undefined,
): Promise<KubectlCluster | undefined> {
  if (!session.isClusterKnown(name)) return undefined;
  const { cluster } = await session.connect(name);
  try {
    await cluster.connection.requireKubeconfig();
    return cluster;
  } catch (error) {
    // The same apply may write the file.
    if (prior || !hasCause(error, "no kubeconfig yet")) throw error;
    return undefined;
  }
}
