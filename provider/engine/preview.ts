import { announce, type Showing } from "../changeset/announce.ts";
import { type Changeset, computeChangeset, decidePrunes } from "../changeset/changeset.ts";
import { requirePruneConsent } from "../changeset/consent.ts";
import type { DesiredState, PriorState } from "../changeset/desired.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import type { Departure, RemovalChange } from "../changeset/removals.ts";
import { hasCause } from "../cluster/error.ts";
import type { Diagnostic } from "../diagnostics.ts";
import { keyOf } from "../kube/object/identity.ts";
import type { ClusterContext } from "./context.ts";
import { forEachObject } from "./failures.ts";
import { resolveIn } from "./resolve.ts";
import { Trial } from "./trial.ts";

export interface Preview {
  changeset: Changeset;
  warnings: Diagnostic[];
}

/** Works out the changeset, and asks the server what it would make of each write. Writes nothing, and throws errors. */
export async function preview(
  context: ClusterContext,
  desired: DesiredState,
  prior: PriorState,
  showing?: Showing,
): Promise<Preview> {
  const { cluster, stopping, run } = context;
  const { options } = desired;
  const computing = stopping
    .race(resolveIn(cluster, desired, prior))
    .then((all) => computeChangeset(all, prior, options));
  const claim = run.claim(
    options.owner,
    computing.then(({ writes }) => writes),
  );
  try {
    const expected = await computing;
    const departures = await forEachObject(expected.removals, "read failed", (change) =>
      lookAt(context, change, options),
    );
    const removals = requirePruneConsent(decidePrunes(departures, expected.writes, options), options.deletion);
    const trial = new Trial(context, desired, prior, expected.writes);
    // An error here would leave spared objects in no state. The apply meets the same error, and keeps their entries.
    const mustGoOn = prior.isNew && expected.writes.some(({ ref }) => run.spared.has(keyOf(ref)));
    const trying = forEachObject(expected.writes, "the dry run failed", (change) =>
      stopping.race(trial.run(change)).catch((error) => (mustGoOn ? change : Promise.reject(error))),
    );
    const writes = await trying;
    for (const change of writes) claim.previewed.set(keyOf(change.ref), change);
    const changeset = { writes, removals };
    return { changeset, warnings: [...announce(changeset, options, showing), ...trial.warnings.diagnostics()] };
  } catch (error) {
    claim.settle("failed");
    throw error;
  }
}

async function lookAt(context: ClusterContext, { entry }: RemovalChange, { owner }: ApplyOptions): Promise<Departure> {
  const leavers = context.run.addLeaver(entry.ref, owner);
  try {
    return { entry, leavers, observation: { live: await context.stopping.race(context.cluster.get(entry.ref)) } };
  } catch (error) {
    // The inventory's last knowledge then stands in.
    if (hasCause(error, "forbidden", "unavailable", "webhook down")) return { entry, leavers };
    throw error;
  }
}
