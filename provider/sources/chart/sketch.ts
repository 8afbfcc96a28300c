import type { ChartValues } from "../../../schema/chart.ts";
import { Problem } from "../../diagnostics.ts";
import { asksCluster, looksUp, renderOffline } from "../../helm/offline.ts";
import type { Rendering } from "../../helm/render.ts";
import { type KubeObject, keyOf, refOf } from "../../kube/object/identity.ts";
import { at, equal, isObject, type Json } from "../../kube/object/json.ts";
import type { Content } from "../../lifecycle/content.ts";
import type { Forecast } from "../../lifecycle/source.ts";
import { Unknown } from "../../plugin/values.ts";
import { areKnown, type Config, INPUTS, LOGIN } from "./arguments.ts";
import type { Attempts } from "./attempt.ts";
import { isChartMissing } from "./charts.ts";
import { type Prior, releaseOf, renderedContent, storedRenderingOf } from "./content.ts";
import { expectedRevision } from "./history.ts";

/** A template that branches on a value is likely to tell these apart. */
const PLACEHOLDERS = ["placeholder-for-a-value", "", "false"];
const UNKNOWN = "(known after apply)";

/**
 * The forecast of an upgrade in which values of `set` are unknown, if they only fill in fields. Without one `inventory`
 * is unknown, and Terraform prints every item as leaving.
 */
export async function sketch(attempts: Attempts, prior: Prior, config: Config): Promise<Forecast | undefined> {
  // A warning would show what the chart makes of its values.
  if (config.set_wo !== null) return undefined;
  const configs = PLACEHOLDERS.map((placeholder) => filled(config, placeholder));
  const [first] = configs as [ChartValues];
  const capabilities = prior.release && storedRenderingOf(prior.release).capabilities;
  if (!attempts.charts.hasHelm || !capabilities || !areKnown(first, [...INPUTS, ...LOGIN]) || isChartMissing(first)) {
    return undefined;
  }
  const chart = await attempts.load(first, prior);
  const { revision, action } = expectedRevision(prior);
  const renderers = configs.map((one) => attempts.charts.renderer(one, chart, revision, action === "upgrade"));
  // The chart's schema may refuse a placeholder.
  const results = await Promise.all(
    renderers.map((renderer) =>
      renderOffline(renderer, capabilities).catch((error) => (error instanceof Problem ? [] : Promise.reject(error))),
    ),
  );
  const rendering = commonPartOf(results.flat());
  if (rendering === undefined) return undefined;
  const content = renderedContent(first, rendering);
  // The values may turn out to be the prior ones. The stored rendering then stays, with what only the cluster brings.
  const keysOf = (one: Content): string[] => [...(one.declared()?.keys() ?? [])].sort();
  if (renderers.some(asksCluster) && !equal(keysOf(content), keysOf(prior.content))) return undefined;
  const release = releaseOf(first, content, { revision, action });
  return { content, release, isSketch: true, regenerates: !renderers.some(looksUp) };
}

function filled(config: Config, placeholder: string): ChartValues {
  const fill = (settings: Config["set"]): Config["set"] => {
    const items =
      settings instanceof Unknown ? (settings.members() as Record<string, unknown>[] | undefined) : undefined;
    const isFillable = (item: Record<string, unknown>): boolean =>
      ![item, item?.name, item?.type].some((part) => part instanceof Unknown);
    if (!items?.every(isFillable)) return settings;
    return items.map((item) =>
      item?.value instanceof Unknown ? { ...item, value: placeholder } : item,
    ) as Config["set"];
  };
  return { ...config, set: fill(config.set), set_sensitive: fill(config.set_sensitive) } as ChartValues;
}

/** Undefined unless they hold the same objects. A value that changes no field may be one that the chart only compares. */
function commonPartOf([first, ...others]: Rendering[]): Rendering | undefined {
  const namesIn = ({ crds, objects, hooks }: Rendering): string[][] =>
    [crds, objects]
      .map((list) => list.map((one) => `${one.apiVersion} ${keyOf(refOf(one))}`))
      .concat([hooks.map(({ kind }) => kind)]);
  if (!first || !others.every((other) => equal(namesIn(first), namesIn(other)))) return undefined;
  const common = (part: "objects" | "hooks"): KubeObject[] =>
    others.reduce((all, other) => withUnknown(all, other[part]) as KubeObject[], first[part]);
  const [objects, hooks] = [common("objects"), common("hooks")];
  return equal([objects, hooks], [first.objects, first.hooks]) ? undefined : { ...first, objects, hooks };
}

function withUnknown(a: Json | undefined, b: Json | undefined): Json {
  if (a !== undefined && equal(a, b)) return a;
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) return a.map((item, i) => withUnknown(item, b[i]));
  if (!isObject(a) || !isObject(b)) return UNKNOWN;
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, withUnknown(at(a, key), at(b, key))]));
}
