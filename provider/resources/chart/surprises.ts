import { type Diagnostic, listSome, warning } from "../../diagnostics.ts";
import { changedSecretKeys, unforeseenPaths } from "../../helm/generated.ts";
import type { KubeObject } from "../../kube/object/identity.ts";
import { parseJson } from "../../kube/object/json.ts";

type Manifests = Record<string, string> | null | undefined;

const MOST_LINES = 20;

/** Says how a rendering against the cluster differs from the one that `manifests` shows. */
export function announceSurprises(summary: string, forecast: Manifests, actual: Manifests): Diagnostic[] {
  if (!forecast || !actual) return [];
  const lines = Object.keys({ ...actual, ...forecast }).flatMap((key) => {
    const [shown, real] = [forecast[key], actual[key]];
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

/** Warns of Secret values that an upgrade changes, and that a second rendering changes again. */
export async function announceRegenerated(
  release: string,
  stored: readonly KubeObject[],
  rendered: readonly KubeObject[],
  renderAgain: () => Promise<readonly KubeObject[]>,
): Promise<Diagnostic[]> {
  const changing = changedSecretKeys(stored, rendered);
  if (changing.size === 0) return [];
  const varying = changedSecretKeys(rendered, await renderAgain());
  const lines = [...changing].flatMap(([secret, keys]) => {
    const generated = keys.filter((key) => varying.get(secret)?.includes(key));
    return generated.length > 0 ? `  ${secret}: ${generated.join(", ")}` : [];
  });
  if (lines.length === 0) return [];
  const detail = "The chart does not look them up, so each upgrade replaces them. To keep them, give them as values.";
  return [warning(`Secret keys of ${release} will be generated anew`, `${detail}\n\n${lines.join("\n")}`)];
}
