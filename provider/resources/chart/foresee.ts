import { ASSUMED_CAPABILITIES } from "../../helm/capabilities.ts";
import { showingGenerated } from "../../helm/generated.ts";
import { isDeterministic, renderOffline } from "../../helm/offline.ts";
import type { Renderer, Rendering } from "../../helm/render.ts";
import { keyOf, refOf } from "../../kube/object/identity.ts";
import { parseJson, stringifyForTerraform } from "../../kube/object/json.ts";
import { Unknown } from "../../plugin/values.ts";
import type { Config } from "./arguments.ts";
import { declaredBy, type ManifestPlan, type Prior, planAsManifest, withoutCluster } from "./as-manifest.ts";
import type { Charts } from "./charts.ts";

export interface Forecast {
  rendering: Rendering;
  plan: ManifestPlan;
}

/** The plan of a rendering that asks no cluster, and so follows from the configuration and the prior state alone. */
export async function foresee(
  { session }: Charts,
  prior: Prior | undefined,
  config: Config,
  renderer: Renderer,
  againstCluster: Promise<Rendering> | undefined,
): Promise<Forecast> {
  const capabilities = prior?.record?.capabilities ?? ASSUMED_CAPABILITIES;
  const rendering = await ((isDeterministic(renderer) && againstCluster) || renderOffline(renderer, capabilities));
  const plan = await planAsManifest(withoutCluster(session), prior, config, declaredBy(session, rendering));
  const { manifests } = plan.values;
  // An unknown override leaves the other objects' entries known.
  const entries = (manifests instanceof Unknown ? manifests.members() : manifests) as
    | Record<string, unknown>
    | undefined;
  if (!entries) return { rendering, plan };
  const withGeneratedShown = rendering.objects.flatMap((object) => {
    const key = keyOf(refOf(object));
    const shown = entries[key];
    if (typeof shown !== "string" || !shown.includes("(sensitive")) return [];
    return [[key, stringifyForTerraform(showingGenerated(parseJson(shown), object))]];
  });
  const all = { ...entries, ...Object.fromEntries(withGeneratedShown) };
  const values = { ...plan.values, manifests: manifests instanceof Unknown ? new Unknown(all) : all };
  return { rendering, plan: { ...plan, values } };
}
