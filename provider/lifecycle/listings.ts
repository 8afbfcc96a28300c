// Warnings that stand in where there is no `changes` to read. Their text is masked already.
import { type Diagnostic, warning } from "../diagnostics.ts";
import { describeDrift, formatChanges } from "../kube/changes/describe.ts";
import { withStatus } from "../kube/mask/display.ts";
import type { Ref } from "../kube/object/identity.ts";
import { isEmpty, parseJson } from "../kube/object/json.ts";
import { namesOf } from "../kube/object/warnings.ts";

type Texts = Record<string, string>;

/** For a `changes` that is unknown. Terraform folds warnings with one summary, so each names its subject. */
export function listKnownChanges(subject: string, changes: Texts | undefined): Diagnostic[] {
  if (!changes || isEmpty(changes)) return [];
  return [warning(`Some changes to ${subject} are unknown until apply`, `These are known:\n${indented(changes)}`)];
}

/** `plan -refresh-only` plans no `changes`, and folds `manifests`. So a refresh names the drift that it is first to find. */
export function listDrift(
  drifted: readonly { key: string; ref: Ref; shown: string }[],
  before: Texts | null,
  after: Texts | null,
): Diagnostic[] {
  const found = drifted.filter(({ key }) => before?.[key] !== after?.[key]);
  if (found.length === 0) return [];
  const objects = found.map(({ key, shown }) => {
    const live = after?.[key];
    return { key, before: parseJson(shown), live: live === undefined ? null : parseJson(withStatus(live, undefined)) };
  });
  return [warning(`Drift in ${namesOf(found)}`, indented(describeDrift(objects)))];
}

/** Terraform wraps the lines that are not indented. */
function indented(changes: Texts): string {
  return formatChanges(changes).replace(/^/gm, "  ");
}
