import { formatRelease } from "../changeset/release.ts";
import { type Diagnostic, listSome, warning } from "../diagnostics.ts";
import { unforeseenPaths } from "../helm/generated.ts";
import { parseJson } from "../kube/object/json.ts";
import { known } from "../plugin/values.ts";
import { planComputed } from "./computed.ts";
import type { Computed, Target } from "./source.ts";
import type { State } from "./state.ts";

const MOST_LINES = 20;

/** Says how a rendering against the cluster differs from the one that `manifests` shows. */
export function announceDifferences(
  predicate: string,
  planned: Computed,
  target: Target,
  prior: State | undefined,
): Diagnostic[] {
  const offline = known(planned.manifests);
  const actual = offline && known(planComputed(target.content, prior).manifests);
  if (!offline || !actual || !target.release) return [];
  const summary = `${formatRelease(target.release)} ${predicate}`;
  const lines = Object.keys({ ...actual, ...offline }).flatMap((key) => {
    const [shown, real] = [offline[key], actual[key]];
    if (shown === real) return [];
    if (shown === undefined) return `${key}: not in the plan's manifests`;
    if (real === undefined) return `${key}: not rendered`;
    const paths = unforeseenPaths(parseJson(shown), parseJson(real));
    return paths.length > 0 ? `${key}: ${listSome(paths, 5)}` : [];
  });
  if (lines.length === 0) return [];
  const detail =
    "The plan's manifests come from a rendering that asks no cluster. This chart depends on what the cluster holds or serves, and comes out differently there. A refresh after the apply corrects manifests.";
  const rest = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  return [warning(summary, `${detail}\n\n  ${[...lines.slice(0, MOST_LINES), ...rest].join("\n  ")}`)];
}
