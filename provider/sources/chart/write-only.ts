import type { ChartValues } from "../../../schema/chart.ts";
import type { Capabilities } from "../../helm/capabilities.ts";
import { hooksWithGenerated, withGenerated } from "../../helm/generated.ts";
import { renderOffline } from "../../helm/offline.ts";
import { HelmError } from "../../helm/program.ts";
import type { Renderer, Rendering } from "../../helm/render.ts";
import { CONCEALED, conceal } from "../../kube/fields/concealed.ts";
import { type KubeObject, keyOf, refOf, stubOf } from "../../kube/object/identity.ts";
import { at, mapObject, objectAt, withAt } from "../../kube/object/json.ts";
import type { Charts } from "./charts.ts";

// No search finds all that a template can make of a value. So the chart is also rendered with a decoy in the place of
// each value of `set_wo`, and only what comes out the same both ways is stored.

/** They pass for a text, a number and base64, and differ in length. */
const DECOYS = ["1029384756473829", "918273645546"] as const;
const EXPIRY = ["spec", "ttlSecondsAfterFinished"];

type Rendered = Pick<Rendering, "objects" | "hooks" | "notes">;

/** `visible` is what may be stored of it, if that is not all. */
export type SecretRendering = Rendering & { visible?: Rendering };

export function hasWriteOnly({ set_wo }: ChartValues): boolean {
  return Boolean(set_wo?.length);
}

/** As `renderOffline`, without the values of `set_wo`. What depends on them is GENERATED. */
export async function renderBlind(
  charts: Charts,
  config: ChartValues,
  renderer: Renderer,
  capabilities: Capabilities,
): Promise<Rendering> {
  const render = (decoy: string): Promise<Rendering> =>
    renderOffline(rendererWith(decoy, charts, config, renderer), capabilities);
  const [a, b] = await Promise.all([render(DECOYS[0]), render(DECOYS[1])]);
  return { ...a, objects: withGenerated(a.objects, b.objects), hooks: hooksWithGenerated(a.hooks, b.hooks) };
}

/** The decoy's rendering asks no cluster, where `lookup` could find an earlier value. */
export async function withVisiblePart(
  charts: Charts,
  config: ChartValues,
  renderer: Renderer,
  rendering: Rendering,
): Promise<SecretRendering> {
  if (!hasWriteOnly(config)) return rendering;
  const blind = rendererWith(DECOYS[0], charts, config, renderer);
  const render = (isUpgrade: boolean): Promise<Rendering | undefined> =>
    blind
      .offline(rendering.capabilities, isUpgrade)
      .catch((error) => (error instanceof HelmError ? undefined : Promise.reject(error)));
  const decoy = (renderer.release.isUpgrade && (await render(true))) || (await render(false));
  return { ...rendering, visible: { ...rendering, ...visiblePartOf(rendering, decoy) } };
}

/** Without a decoy, little more than identities. */
export function visiblePartOf({ objects, hooks, notes }: Rendered, decoy?: Rendered): Rendered {
  const twins = new Map(decoy?.objects.map((object) => [keyOf(refOf(object)), object]));
  const lines = new Set(decoy?.notes.split("\n"));
  const visibleHook = (hook: KubeObject, index: number): KubeObject => {
    const twin = decoy?.hooks[index];
    const name = !decoy || twin?.metadata.name === hook.metadata.name ? hook.metadata.name : CONCEALED;
    const visible = conceal(hook, twin);
    const annotations = mapObject(objectAt(hook.metadata, "annotations"), (value, key) =>
      key.startsWith("helm.sh/hook") ? value : at(visible.metadata, "annotations", key),
    );
    return { ...visible, metadata: { ...visible.metadata, name, annotations } };
  };
  // A Job that expires must not pass for one that is missing.
  const outlineOf = (one: KubeObject): KubeObject =>
    withAt(stubOf(refOf(one)), EXPIRY, at(one, ...EXPIRY)) as KubeObject;
  return {
    objects: objects.map((object) => conceal(object, twins.get(keyOf(refOf(object))) ?? outlineOf(object))),
    hooks: hooks.map(visibleHook),
    notes: notes.replace(/[^\n]+/g, (line) => (lines.has(line) ? line : CONCEALED)),
  };
}

/** A decoy need not fit the chart's schema. */
function rendererWith(value: string, charts: Charts, config: ChartValues, { chart, release }: Renderer): Renderer {
  const settings = config.set_wo?.map((item) => item && { ...item, value, type: "string" }) ?? null;
  const blind = { ...config, set_wo: settings, skip_schema_validation: true };
  return charts.renderer(blind, chart, release.revision, release.isUpgrade);
}
