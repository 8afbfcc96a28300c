import type { Changeset } from "../changeset/changeset.ts";
import { requirePruneConsent } from "../changeset/consent.ts";
import type { DesiredState, PriorState } from "../changeset/desired.ts";
import { decideRemovals, type RemovalChange } from "../changeset/removals.ts";
import type { Diagnostic } from "../diagnostics.ts";
import { keyOf } from "../kube/object/identity.ts";
import type { ClusterContext } from "./context.ts";
import { DryRuns } from "./dry-runs.ts";
import { forEachObject } from "./failures.ts";
import { changesetIn } from "./resolve.ts";

export interface Preview {
  changeset: Changeset;
  warnings: Diagnostic[];
}

/** Works out the changeset, and asks the server what it would make of each write. Writes nothing, and throws errors. */
export async function preview(context: ClusterContext, desired: DesiredState, prior: PriorState): Promise<Preview> {
  const { cluster, stopping, run } = context;
  const { options } = desired;
  const computing = stopping.race(changesetIn(cluster, desired, prior));
  const claim = run.claim(
    options.owner,
    computing.then(({ writes }) => writes),
  );
  try {
    const expected = await computing;
    const removals = withLeavers(context, expected, "update");
    const dryRuns = new DryRuns(context, expected, prior);
    // An error here would leave handed-over objects in no state. The apply meets the same error, and keeps their entries.
    const mustGoOn = prior.isNew && run.hasHandover(expected.writes.map(({ ref }) => ref));
    const writes = await forEachObject(expected.writes, "the dry run failed", (change) =>
      stopping.race(dryRuns.run(change)).catch((error) => (mustGoOn ? change : Promise.reject(error))),
    );
    for (const change of writes) claim.previewed.set(keyOf(change.ref), change);
    return {
      changeset: { ...expected, writes, removals: requirePruneConsent(removals(), options.deletion) },
      warnings: dryRuns.warnings.diagnostics(),
    };
  } catch (error) {
    claim.settle("failed");
    throw error;
  }
}

/** Tells the other resources what a changeset gives up. Returns its removals, given what they have given up by then. */
export function withLeavers(
  { run }: ClusterContext,
  { writes, removals, goal: { options } }: Changeset,
  operation: "update" | "destroy",
): () => RemovalChange[] {
  const departures = removals.map((change) => ({ ...change, leavers: run.addLeaver(change.ref, options.owner) }));
  const declared = writes.map(({ ref }) => ref);
  return () => decideRemovals(departures, declared, options, operation);
}
