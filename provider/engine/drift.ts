import { withLiveValues } from "../changeset/drift.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { requestFor, type Subject, type WriteRequest } from "../changeset/request.ts";
import type { Cluster, PatchWrite, Verdict } from "../cluster/cluster.ts";
import { fingerprintIn, type InventoryEntry } from "../inventory/entry.ts";
import { type KubeObject, keyOf } from "../manifest/identity.ts";
import { equal } from "../manifest/json.ts";
import { isKind } from "../manifest/kinds.ts";
import { marksOf } from "../manifest/marks.ts";
import { declaredPartOf } from "../manifest/server-fields.ts";
import type { ObjectWarnings } from "../manifest/warnings.ts";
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
  // An object that this provider has never written is cleared if it plainly matches.
  const doubtful = suspects
    .filter((one) => fingerprintIn(one.entry)?.digest || !equal(withLiveValues(one, one.live, options), one.object))
    .map((suspect) => ({ suspect, request: repairOf(suspect, options) }));
  const verdicts = await askServer(context.cluster, doubtful, options);

  const drifted = new Map<Suspect, KubeObject>();
  for (const { suspect, request } of doubtful) {
    const verdict = verdicts.get(keyOf(suspect.ref));
    if (verdict?.differs === false || request.write === undefined) continue;
    // kubectl diff masks a Secret's values.
    const isMasked = isKind(suspect.ref, "secret") && request.write.verb !== "patch";
    const merged =
      (isMasked ? undefined : verdict?.merged) ?? (isReverting(request) ? request.merge?.merged : undefined);
    const document = withLiveValues(suspect, suspect.live, options, merged);
    if (!verdict && equal(document, suspect.object)) continue;
    drifted.set(suspect, document);
    if (!verdict && context.isFirstTime("drift compared locally", warnings)) {
      const detail =
        "The server could not be asked what an apply would change: that takes the right to patch, a diff program and an update that it accepts. A local comparison can mistake a webhook's rewrite for drift.";
      warnings.add(suspect.ref, "has drift that was compared locally", detail);
    }
  }
  return drifted;
}

function repairOf(suspect: Suspect, options: ApplyOptions): WriteRequest {
  return requestFor(suspect, suspect.live, options, marksOf(suspect.live));
}

function isReverting({ merge }: WriteRequest): boolean {
  return merge?.gaps.has("an addition is reverted") ?? false;
}

/** By identity. Those that the server cannot judge, for any reason, are left out. */
async function askServer(
  cluster: Cluster,
  repairs: readonly { suspect: Suspect; request: WriteRequest }[],
  options: ApplyOptions,
): Promise<Map<string, Verdict>> {
  const verdicts = new Map<string, Verdict>();
  const tryPatch = async (write: PatchWrite, live: KubeObject): Promise<void> => {
    const merged = await cluster.dryRun(write).catch(() => undefined);
    if (merged === undefined) return;
    const differs = !equal(declaredPartOf(live), declaredPartOf(merged));
    verdicts.set(keyOf(write.ref), differs ? { differs, merged } : { differs });
  };
  const diff = async (serverSide: boolean): Promise<void> => {
    const objects = repairs.flatMap(({ request: { write } }) =>
      write?.verb === "apply" && write.mode.serverSide === serverSide ? [write.object] : [],
    );
    // A conflict is drift too, and must not stop the diff.
    const mode = { ...options.mode, serverSide, forceConflicts: true };
    for (const [key, verdict] of await cluster.diff(objects, mode)) verdicts.set(key, verdict);
  };
  const patches = repairs.map(
    ({ suspect, request: { write } }) => write?.verb === "patch" && tryPatch(write, suspect.live),
  );
  await Promise.all([...patches, diff(false), diff(true)]);
  return verdicts;
}
