import { inPhases } from "../changeset/changeset.ts";
import { marksWithout } from "../changeset/marks.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { type Departure, decideRemovals, type RemovalChange } from "../changeset/removals.ts";
import type { Deletion } from "../cluster/cluster.ts";
import { unlessGone } from "../cluster/error.ts";
import { Problem } from "../diagnostics.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { formatRef, isTerminating, type KubeObject, refOf, resourceVersionOf, uidOf } from "../kube/object/identity.ts";
import { type Marks, markChanges, marksOf } from "../kube/object/marks.ts";
import { forEachObject } from "./failures.ts";
import type { Operation } from "./operation.ts";
import { untilGone } from "./wait/gone.ts";
import { type Awaited, waitFor } from "./wait/wait.ts";

/** Reads objects that are no longer declared, and deletes or releases each, as `decide` says. */
export async function removeObjects(
  operation: Operation,
  entries: readonly InventoryEntry[],
  decide: (departures: Departure[]) => RemovalChange[],
): Promise<void> {
  const step = (verb: string) => (): string => operation.describeEnd(verb);
  const look = (entry: InventoryEntry): Promise<Departure> => operation.retry(() => inspect(operation, entry));
  let changes = decide(await forEachObject(entries, step("delete"), look));
  // Holders may leave an object at the same moment. The one whose write leaves no holder on it was the last.
  if (changes.some(isSharedRelease)) {
    changes = decide(await forEachObject(changes, step("release"), (change) => leave(operation, change)));
  }

  for (const phase of inPhases(changes)) {
    const isDeleting = phase.some(({ action }) => action === "delete");
    const going = await forEachObject(phase, step(isDeleting ? "delete" : "release"), (change) =>
      remove(operation, change),
    );
    await waitFor(operation, going.flat(), "gone");
  }
}

export function deletionOf(live: KubeObject, { deletion }: ApplyOptions): Deletion {
  return { ref: refOf(live), uid: uidOf(live), cascade: deletion.cascade };
}

async function inspect(operation: Operation, entry: InventoryEntry): Promise<Departure> {
  // The read comes first, because it gives a resource that Terraform has started beside this one time to claim.
  const live = await operation.read(entry.ref);
  const claim = live && (await operation.race(operation.context.run.outcomeFor(entry.ref, operation.options.owner)));
  return { entry, observation: { live: claim ? await operation.read(entry.ref) : live, claim } };
}

function isSharedRelease({ action, entry }: RemovalChange): boolean {
  return action === "release" && entry.sharedWith !== undefined;
}

async function leave(operation: Operation, change: RemovalChange): Promise<Departure> {
  const { ref, entry, observation: { live } = {} } = change;
  if (!live || !isSharedRelease(change)) return change;
  const left = await operation.retry(async () => {
    const answer = await mark(operation, live, marksWithout(live, operation.options, entry));
    return answer ?? operation.read(ref);
  });
  return { entry, observation: { ...change.observation, live: left } };
}

function mark(operation: Operation, live: KubeObject, to: Marks): Promise<KubeObject | undefined> {
  return operation.write({ verb: "mark", ref: refOf(live), ...markChanges(marksOf(live), to) }).catch(unlessGone);
}

/** Returns what is left to wait for. */
function remove(operation: Operation, planned: RemovalChange): Promise<Awaited[]> {
  const { context, inventory, options } = operation;
  let attempts = 0;
  return operation.retry(async () => {
    const isFirst = attempts++ === 0;
    const mustRead =
      planned.action === "delete" &&
      (!isFirst || (await operation.race(context.run.outcomeFor(planned.ref, options.owner))));
    const [change = planned] = mustRead ? decideRemovals([await inspect(operation, planned.entry)], [], options) : [];
    const { action, reason, ref, observation: { live } = {} } = change;
    if (action === "hold")
      throw new Problem(`${formatRef(ref)} stays in this resource for now`, `It is not deleted: ${reason}.`);
    if (live && action === "delete") {
      // A read from before the earlier phases permits it only while the object is unchanged.
      const deletion = {
        ...deletionOf(live, options),
        resourceVersion: mustRead ? undefined : resourceVersionOf(live),
      };
      const left = isTerminating(live) ? live : await operation.delete(deletion);
      if (left) return [{ ...untilGone(operation.cluster, live), live: left, onReady: () => inventory.delete(ref) }];
    }
    if (live && action === "release") {
      await mark(operation, live, isSharedRelease(change) ? marksWithout(live, options, change.entry) : {});
      // The plan that replaces a tainted resource is not shown its objects, and so has named none.
      if (inventory.get(ref)?.origin.type === "unknown") {
        operation.warnings.add(ref, "was released, not deleted", "It stays in the cluster.", reason);
      }
    }
    inventory.delete(ref);
    return [];
  });
}
