import { createHash } from "node:crypto";
import { version as providerVersion } from "../../../package.json";
import { typeOfBlock } from "../../../schema/block.ts";
import { chartBlock } from "../../../schema/chart.ts";
import { Cache } from "../../helm/cache.ts";
import { ASSUMED_CAPABILITIES } from "../../helm/capabilities.ts";
import { forecast, isAlwaysAlike } from "../../helm/forecast.ts";
import { showingGenerated } from "../../helm/generated.ts";
import type { Renderer, Rendering } from "../../helm/render.ts";
import { keyOf, refOf } from "../../manifest/identity.ts";
import { parseJson, stringifyForTerraform } from "../../manifest/json.ts";
import { decodeBlock, encodeValue, Unknown } from "../../plugin/values.ts";
import type { Config } from "./arguments.ts";
import { declaredBy, type ManifestPlan, type Prior, planAsManifest, withoutCluster } from "./as-manifest.ts";
import type { Charts } from "./charts.ts";

/** The attributes that a plan computes from a rendering. */
export type Foreseen = Partial<Config>;

export interface Forecast {
  rendering: Rendering;
  plan: ManifestPlan;
}

const [, TYPES] = typeOfBlock(chartBlock);
const FORESEEN = Object.entries(TYPES).filter(([name]) => ["manifests", "inventory", "exported"].includes(name));
const FORESEEN_TYPE = ["object", Object.fromEntries(FORESEEN)] as const;

/** The plan of a rendering that asks no cluster, and so follows from the configuration and the prior state alone. */
export async function foresee(
  { session }: Charts,
  prior: Prior | undefined,
  config: Config,
  renderer: Renderer,
  againstCluster: Promise<Rendering> | undefined,
): Promise<Forecast> {
  const capabilities = prior?.record?.capabilities ?? ASSUMED_CAPABILITIES;
  const rendering = await ((isAlwaysAlike(renderer) && againstCluster) || forecast(renderer, capabilities));
  const plan = await planAsManifest(withoutCluster(session), prior, config, declaredBy(session, rendering));
  const { manifests } = plan.values;
  // An unknown override leaves the other objects' entries known.
  const entries = (manifests instanceof Unknown ? manifests.members() : manifests) as
    | Record<string, unknown>
    | undefined;
  if (!entries) return { rendering, plan };
  const unmasked = rendering.objects.flatMap((object) => {
    const key = keyOf(refOf(object));
    const shown = entries[key];
    if (typeof shown !== "string" || !shown.includes("(sensitive")) return [];
    return [[key, stringifyForTerraform(showingGenerated(parseJson(shown), object))]];
  });
  const all = { ...entries, ...Object.fromEntries(unmasked) };
  const values = { ...plan.values, manifests: manifests instanceof Unknown ? new Unknown(all) : all };
  return { rendering, plan: { ...plan, values } };
}

/**
 * Terraform plans again before it applies, and rejects any difference. Two renderings can agree by chance, as when a
 * chart lists a map's keys in Go's random order. So the first plan's values, which are masked, are kept for the second.
 */
export class PlanMemory {
  private readonly cache = new Cache("plans");
  private readonly key: string;

  constructor(config: Config, prior: Prior | undefined, { chart }: Renderer, helmVersion: string) {
    const { content = "", revision, capabilities } = prior?.record ?? {};
    const hash = createHash("sha256").update(JSON.stringify([providerVersion, helmVersion, revision, capabilities]));
    hash.update(content);
    for (const values of [{ ...config, repository_password: null }, prior?.values ?? null]) {
      hash.update(encodeValue(values, typeOfBlock(chartBlock)));
    }
    for (const [path, data] of chart.files) hash.update(`${path}\0${data.length}\0`).update(data);
    this.key = hash.digest("hex");
  }

  async recall(): Promise<Foreseen | undefined> {
    try {
      return (decodeBlock(await this.cache.read(this.key), FORESEEN_TYPE) as Foreseen | null) ?? undefined;
    } catch {
      // A damaged file is as good as none.
      return undefined;
    }
  }

  keep(foreseen: Foreseen): Promise<void> {
    return this.cache.write(this.key, encodeValue(foreseen, FORESEEN_TYPE));
  }
}

export function foreseenIn({ values }: ManifestPlan): Foreseen {
  return Object.fromEntries(FORESEEN.map(([name]) => [name, values[name as keyof typeof values]]));
}
