import { withLiveValues } from "../changeset/drift.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { requestFor, type Subject } from "../changeset/request.ts";
import type { Cluster, Verdict } from "../cluster/cluster.ts";
import { fingerprintIn, type InventoryEntry } from "../inventory/entry.ts";
import { type KubeObject, keyOf } from "../manifest/identity.ts";
import { equal } from "../manifest/json.ts";
import { isKind } from "../manifest/kinds.ts";
import { marksOf } from "../manifest/marks.ts";

/** An object whose fingerprint has changed, which may or may not be drift. */
export interface Suspect extends Subject {
  entry: InventoryEntry;
  live: KubeObject;
}

/** For each suspect that has drifted, its document with the live values. kubectl diff decides wherever it can. */
export async function confirmDrift(
  cluster: Cluster,
  options: ApplyOptions,
  suspects: readonly Suspect[],
): Promise<Map<Suspect, KubeObject>> {
  // An object that this provider has never written is cleared if it plainly matches.
  const doubtful = suspects.filter(
    (one) => fingerprintIn(one.entry)?.digest || !equal(withLiveValues(one, one.live, options), one.object),
  );
  const verdicts = new Map<string, Verdict>();
  const writes = doubtful.flatMap((one) => requestFor(one, one.live, options, marksOf(one.live)).write ?? []);
  await Promise.all(
    [false, true].map(async (serverSide) => {
      const objects = writes.filter(({ mode }) => mode.serverSide === serverSide).map(({ object }) => object);
      // A conflict is drift too, and must not stop the diff.
      const mode = { ...options.mode, serverSide, forceConflicts: true };
      for (const [key, verdict] of await cluster.diff(objects, mode)) verdicts.set(key, verdict);
    }),
  );

  const drifted = new Map<Suspect, KubeObject>();
  for (const suspect of doubtful) {
    const verdict = verdicts.get(keyOf(suspect.ref));
    if (verdict?.differs === false) continue;
    // diff masks a Secret's values.
    const merged = isKind(suspect.ref, "secret") ? undefined : verdict?.merged;
    const document = withLiveValues(suspect, suspect.live, options, merged);
    if (verdict?.differs || !equal(document, suspect.object)) drifted.set(suspect, document);
  }
  return drifted;
}
