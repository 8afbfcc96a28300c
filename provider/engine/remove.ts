import { announceDeferred } from "../changeset/announce.ts";
import { requirePruneConsent } from "../changeset/consent.ts";
import { marksWithout } from "../changeset/marks.ts";
import { type Departure, decideRemovals, deletionOf, type RemovalChange } from "../changeset/removals.ts";
import { inPhases, type RemovalStep } from "../changeset/steps.ts";
import { Problem } from "../diagnostics.ts";
import { inState } from "../inventory/entry.ts";
import { formatRef, isTerminating, resourceVersionOf } from "../kube/object/identity.ts";
import { deadHoldersOf, dropHolders, mark } from "./holders.ts";
import type { Operation } from "./operation.ts";
import { untilGone } from "./wait/gone.ts";
import { type Awaited, waitFor } from "./wait/wait.ts";

/** Reads objects that are no longer declared, and deletes or releases each, as the changeset then decides. */
export async function removeObjects(operation: Operation, step: RemovalStep): Promise<void> {
  const { context, inventory, options } = operation;
  const decide = (departures: readonly Departure[]): RemovalChange[] => {
    const changes = decideRemovals(departures, step.declared, options, step.during);
    return step.during === "update" ? requirePruneConsent(changes, options.deletion) : changes;
  };
  const departing = step.changes.flatMap(({ ref, planned }) => {
    const entry = inventory.get(ref);
    return entry ? { ref, entry, planned } : [];
  });
  const inspectAll = (): Promise<Departure[]> =>
    operation.attemptEach(departing, "delete", (departure) => inspect(operation, departure));
  let [departures] = await Promise.all([inspectAll(), context.run.letOthersClaim()]);

  const lives = departures.flatMap(({ entry: { ref }, observation: { live } = {} }) => (live ? { ref, live } : []));
  const dead = await operation.attemptEach(lives, "delete", ({ live }) =>
    operation.race(deadHoldersOf(context, live, options.owner)),
  );
  if (dead.flat().length > 0) {
    await dropHolders(operation, dead.flat());
    departures = await inspectAll();
  }

  let changes = decide(departures);
  // Holders may leave an object at the same moment. The one whose write leaves no holder on it was the last.
  if (changes.some(isSharedRelease)) {
    changes = decide(await operation.attemptEach(changes, "release", (change) => leave(operation, change)));
  }
  for (const phase of inPhases(changes)) {
    const verb = phase.some(({ action }) => action === "delete") ? "delete" : "release";
    const tried = new Set<RemovalChange>();
    const going = await operation.attemptEach(phase, verb, async (change) => {
      const isRepeat = tried.has(change);
      tried.add(change);
      const mustRead =
        change.action === "delete" &&
        (isRepeat || (await operation.race(context.run.outcomeFor(change.ref, options.owner))));
      const [current] = mustRead ? decide([await inspect(operation, change)]) : [];
      // A read from before the earlier phases permits a delete only while the object is unchanged.
      return remove(operation, current ?? change, current === undefined);
    });
    await waitFor(operation, going.flat(), "gone");
  }
}

async function inspect(operation: Operation, { entry, planned }: Departure): Promise<Departure> {
  const live = await operation.read(entry.ref);
  const claim = live && (await operation.race(operation.context.run.outcomeFor(entry.ref, operation.options.owner)));
  return { entry, planned, observation: { live: claim ? await operation.read(entry.ref) : live, claim } };
}

function isSharedRelease({ action, entry }: RemovalChange): boolean {
  return action === "release" && entry.sharedWith !== undefined;
}

async function leave(operation: Operation, change: RemovalChange): Promise<Departure> {
  const { entry, planned, observation: { live } = {} } = change;
  if (!live || !isSharedRelease(change)) return change;
  const left = await mark(operation, live, marksWithout(live, operation.options, entry));
  return { entry, planned, observation: { ...change.observation, live: left } };
}

/** One attempt. Returns what is left to wait for. */
async function remove(operation: Operation, change: RemovalChange, isConditional: boolean): Promise<Awaited[]> {
  const { inventory, options, warnings } = operation;
  const { action, reason, ref, entry, observation: { live } = {} } = change;
  if (action === "hold") {
    throw new Problem(`${formatRef(ref)} stays in this resource for now`, `It is not deleted: ${reason}.`);
  }
  if (action === "defer") {
    inventory.put(inState(entry, "unpruned"));
    announceDeferred(warnings, ref);
    return [];
  }
  if (live && action === "delete") {
    const resourceVersion = isConditional ? resourceVersionOf(live) : undefined;
    const deletion = { ...deletionOf(live, reason, options.deletion.cascade), resourceVersion };
    const left = isTerminating(live) ? live : await operation.delete(deletion);
    if (left) return [{ ...untilGone(operation.cluster, live), live: left, onReady: () => inventory.delete(ref) }];
  }
  if (live && action === "release") {
    await mark(operation, live, isSharedRelease(change) ? marksWithout(live, options, entry) : {});
    // The plan that replaces a tainted resource is not shown its objects, and so has named none.
    if (inventory.get(ref)?.origin.type === "unknown") {
      warnings.add(ref, "was released, not deleted", "It stays in the cluster.", reason);
    }
  }
  inventory.delete(ref);
  return [];
}
