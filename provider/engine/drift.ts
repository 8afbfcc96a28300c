import { withLiveValues } from "../changeset/drift.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { requestFor, type Subject, type WriteRequest } from "../changeset/request.ts";
import { fingerprintIn, type InventoryEntry } from "../inventory/entry.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { equal } from "../kube/object/json.ts";
import { marksOf } from "../kube/object/marks.ts";
import { declaredPartOf } from "../kube/object/server-fields.ts";
import type { ObjectWarnings } from "../kube/object/warnings.ts";
import type { ClusterContext } from "./context.ts";

/** An object that has changed in a way that may or may not be drift. */
export interface Suspect extends Subject {
  entry: InventoryEntry;
  live: KubeObject;
}

/** Whether a manager that `revert_managers` names has added anything to an object. */
export function hasAdditions(suspect: Suspect, options: ApplyOptions): boolean {
  return options.revertManagers.length > 0 && isReverting(repairOf(suspect, options));
}

/** For each suspect that has drifted, its document with the live values. The server decides wherever it can. */
export async function confirmDrift(
  context: ClusterContext,
  options: ApplyOptions,
  suspects: readonly Suspect[],
  warnings: ObjectWarnings,
): Promise<Map<Suspect, KubeObject>> {
  const drifted = new Map<Suspect, KubeObject>();
  const judge = async (suspect: Suspect): Promise<void> => {
    const { live, object } = suspect;
    // An object that this provider has never written is cleared if it plainly matches.
    if (!fingerprintIn(suspect.entry)?.digest && equal(withLiveValues(suspect, live, options), object)) return;
    const request = repairOf(suspect, options);
    if (request.write === undefined || request.write.verb === "create") return;
    const merged = await context.cluster.diff(request.write).catch(() => {});
    if (merged && equal(declaredPartOf(live), declaredPartOf(merged))) return;
    const expected = merged || (isReverting(request) ? request.merge?.merged : undefined);
    const document = withLiveValues(suspect, live, options, expected);
    if (!merged && equal(document, object)) return;
    drifted.set(suspect, document);
    if (!merged && context.run.isFirstToWarn("drift compared locally", warnings)) {
      const detail =
        "The server could not be asked what an apply would change: that takes the right to patch, and an update that it accepts. A local comparison can mistake a webhook's rewrite for drift.";
      warnings.add(suspect.ref, "has drift that was compared locally", detail);
    }
  };
  await Promise.all(suspects.map(judge));
  return drifted;
}

function repairOf(suspect: Suspect, options: ApplyOptions): WriteRequest {
  return requestFor(suspect, suspect.live, options, marksOf(suspect.live));
}

function isReverting({ merge }: WriteRequest): boolean {
  return merge?.gaps.has("an addition is reverted") ?? false;
}
