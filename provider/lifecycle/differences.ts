import { formatRelease } from "../changeset/release.ts";
import { type Diagnostic, listSome, warning } from "../diagnostics.ts";
import { regeneratedPaths, unforeseenPaths } from "../helm/generated.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { GENERATED } from "../kube/changes/differences.ts";
import { parseJson } from "../kube/object/json.ts";
import { known } from "../plugin/values.ts";
import { planManifests } from "./shown.ts";
import type { Computed, Target } from "./source.ts";
import type { State } from "./state.ts";

const MOST_LINES = 20;

/** Says how a rendering against the cluster differs from the one that the plan shows. */
export function announceDifferences(
  predicate: string,
  planned: Computed,
  target: Target,
  prior: State | undefined,
  keepsGenerated = false,
): Diagnostic[] {
  const offline = known(planned.manifests);
  const actual = offline && known(planManifests(target.content, prior));
  if (!offline || !actual || !target.release) return [];
  const summary = `${formatRelease(target.release)} ${predicate}`;
  const lines = Object.keys({ ...actual, ...offline }).flatMap((key) => {
    const [shown, real] = [offline[key], actual[key]];
    if (shown === real) return [];
    if (shown === undefined) return `${key}: not in the plan's manifests`;
    if (real === undefined) return `${key}: not rendered`;
    const [forecast, before] = [parseJson(shown), keepsGenerated ? prior?.content.declared()?.get(key) : undefined];
    const paths = [
      ...unforeseenPaths(forecast, parseJson(real)),
      ...regeneratedPaths(forecast, before?.object, target.content.visible().declared()?.get(key)?.object),
    ];
    return paths.length > 0 ? `${key}: ${listSome(paths, 5)}` : [];
  });
  if (lines.length === 0) return [];
  const detail =
    "The plan comes from a rendering that asks no cluster. This chart depends on what the cluster holds or serves, and comes out differently there.";
  const rest = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  return [warning(summary, `${detail}\n\n  ${[...lines.slice(0, MOST_LINES), ...rest].join("\n  ")}`)];
}

/** An object that came out as planned, generated values aside, keeps its planned text. So no refresh changes `manifests`. */
export function asForecast(entries: readonly InventoryEntry[], planned: Computed): InventoryEntry[] {
  const manifests = known(planned.manifests);
  return entries.map((entry) => {
    const shown = manifests?.[entry.key];
    const isForecast =
      shown?.includes(GENERATED) && unforeseenPaths(parseJson(shown), parseJson(entry.shown)).length === 0;
    return shown && isForecast ? { ...entry, shown } : entry;
  });
}
