import type { ChartValues } from "../../../schema/chart.ts";
import { ASSUMED_CAPABILITIES } from "../../helm/capabilities.ts";
import type { Chart } from "../../helm/chart.ts";
import { unforeseenPaths } from "../../helm/generated.ts";
import { asksCluster, renderTwice } from "../../helm/offline.ts";
import { HelmError } from "../../helm/program.ts";
import type { Rendering } from "../../helm/render.ts";
import type { StoredRelease } from "../../inventory/private-state.ts";
import { GENERATED } from "../../kube/changes/differences.ts";
import { type KubeObject, keyOf, refOf } from "../../kube/object/identity.ts";
import type { Charts } from "./charts.ts";
import { storedRenderingOf } from "./content.ts";

/**
 * Whether a chart still comes out as Helm has recorded it, generated values aside. A record says nothing else of the
 * templates of subcharts, or of a post-renderer.
 */
export async function rendersAsRecorded(
  charts: Charts,
  config: ChartValues,
  chart: Chart,
  release: StoredRelease,
): Promise<boolean> {
  const { documents, hooks, capabilities = ASSUMED_CAPABILITIES } = storedRenderingOf(release);
  const recorded = new Map(documents.map((document) => [keyOf(refOf(document)), document]));
  const isUpgrade = release.revision > 1;
  const renderer = charts.renderer(config, chart, release.revision, isUpgrade);

  async function matches(render: (timeZone: string) => Promise<Rendering>): Promise<boolean> {
    // Objects with generated names are only counted.
    let count = 0;
    const rendering = await renderTwice(renderer, async (timeZone) => {
      const one = await render(timeZone);
      count = one.objects.length;
      return one;
    }).catch((error) => (error instanceof HelmError ? undefined : Promise.reject(error)));
    return (
      rendering?.hooks.length === hooks.length &&
      count === documents.length &&
      rendering.objects.every((object) => isForecastOf(object, recorded.get(keyOf(refOf(object))))) &&
      rendering.hooks.every((hook) => hooks.some((other) => isForecastOf(hook, other)))
    );
  }

  if (await matches((timeZone) => renderer.offline(capabilities, isUpgrade, timeZone))) return true;
  if (!asksCluster(renderer) || !charts.session.isClusterKnown(config.cluster)) return false;
  const access = await charts.access(config);
  return matches((timeZone) => renderer.against(access, timeZone));
}

function isForecastOf(forecast: KubeObject, actual: KubeObject | undefined): boolean {
  const hasGeneratedName = forecast.metadata.name.includes(GENERATED);
  return unforeseenPaths(forecast, actual).every((path) => hasGeneratedName && path === "metadata.name");
}
