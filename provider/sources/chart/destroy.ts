import type { DesiredRelease } from "../../changeset/release.ts";
import { diagnosticOf, Problem } from "../../diagnostics.ts";
import type { Operation } from "../../engine/operation.ts";
import { readHistory, readRecord } from "../../engine/release.ts";
import { releaseIn } from "../../helm/record.ts";
import { isMissing } from "../../inventory/entry.ts";
import type { Successor } from "../../inventory/private-state.ts";
import { isConcealed } from "../../kube/fields/concealed.ts";
import { annotationOf, type KubeObject } from "../../kube/object/identity.ts";
import { CRD, isKind } from "../../kube/object/kinds.ts";
import type { Attempts } from "./attempt.ts";
import { type Prior, releaseOf, renderedContent } from "./content.ts";
import { isUninstalled } from "./history.ts";
import { noteSecrets } from "./reveal.ts";

/** The release of a destroy, by the state alone. So the hooks that a plan announces are those that run. */
export function releaseToDelete(state: Prior): DesiredRelease {
  const { values, release, entries } = state;
  // Once objects have begun to go, what the pre-delete hooks need may be gone. Until then the release is in use.
  const begun = entries.some(isMissing) ? release?.progress : undefined;
  const isEmptied = entries.length > 0 && entries.every(isMissing);
  const progress = isEmptied && begun?.event !== "post-delete" ? { event: "post-delete", count: 0 } : begun;
  const desired = releaseOf(values, state.content, { action: "delete", revision: release?.revision ?? 0, progress });
  return { ...desired, run: begun?.run ?? desired.run, hooks: isUninstalled(state) ? [] : desired.hooks };
}

/** Undefined if the release outlives this resource, because another has it or is about to take it up. */
export async function uninstall(
  attempts: Attempts,
  state: Prior,
  operation: Operation,
  successor: Successor | undefined,
): Promise<DesiredRelease | undefined> {
  const { values, release: stored, owner } = state;
  const { cluster, options } = operation;
  // Without private state, nothing says which CRDs came from crds/.
  for (const { ref } of stored ? [] : state.entries.filter((entry) => isKind(entry.ref, CRD))) {
    operation.inventory.update(ref, (entry) => ({ ...entry, traits: { ...entry.traits, isFromCrds: true } }));
  }
  if (successor?.release === options.release) return undefined;
  const release = releaseToDelete(state);
  const namespace = { apiVersion: "v1", kind: "Namespace", namespace: "", name: release.namespace };
  const history = await operation.attempt(namespace, "reading the release", () =>
    operation.race(readHistory(cluster, release)),
  );
  const latest = history?.at(-1);
  if (stored && latest?.holder !== undefined && ![owner, stored.record?.holder].includes(latest.holder))
    return undefined;
  operation.record = latest?.secret;
  const revision = latest?.number ?? release.revision;
  if ((stored && !release.hooks.some(isConcealedDeleteHook)) || successor || values.disable_hooks)
    return { ...release, revision, hooks: successor ? [] : release.hooks };

  // Terraform gives the delete of a tainted resource no private state, and none holds what was rendered from set_wo.
  try {
    if (latest) {
      const recorded = releaseIn(await readRecord(cluster, latest));
      noteSecrets(attempts, values, recorded);
      return { ...release, revision, hooks: recorded.hooks };
    }
    if (values.set_wo_revision) throw new Problem("They need set_wo, which only the release's record would hold", "");
    const rendering = await attempts.render(await attempts.plan(values, state, undefined), values);
    return { ...release, revision, hooks: renderedContent(values, rendering).hooks() };
  } catch (error) {
    operation.warnings.add(namespace, `has had no delete hook of ${options.release} run`, diagnosticOf(error).summary);
    return { ...release, revision, hooks: [] };
  }
}

function isConcealedDeleteHook(hook: KubeObject): boolean {
  return isConcealed(hook) && Boolean(annotationOf(hook, "helm.sh/hook")?.includes("delete"));
}
