import { inPhases } from "../changeset/changeset.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { type Departure, decideRemovals, type RemovalChange } from "../changeset/removals.ts";
import type { Write } from "../cluster/cluster.ts";
import { unlessGone } from "../cluster/error.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { isTerminating, type KubeObject, refOf, uidOf } from "../manifest/identity.ts";
import { listAt, textAt } from "../manifest/json.ts";
import { marksOf } from "../manifest/marks.ts";
import { READY, waiting } from "../manifest/readiness.ts";
import { forEachObject } from "./failures.ts";
import type { Operation } from "./operation.ts";
import { type Awaited, waitFor } from "./wait.ts";

/** Reads objects that are no longer declared, and deletes or releases each, as `decide` says. */
export async function removeObjects(
  operation: Operation,
  entries: readonly InventoryEntry[],
  decide: (departures: Departure[]) => RemovalChange[],
): Promise<void> {
  const step = (verb: string) => (): string => operation.describeEnd(verb);
  const look = (entry: InventoryEntry): Promise<Departure> => operation.retry(() => inspect(operation, entry));
  let isReadFresh = true;
  for (const phase of inPhases(decide(await forEachObject(entries, step("delete"), look)))) {
    const isDeleting = phase.some(({ action }) => action === "delete");
    const going = await forEachObject(phase, step(isDeleting ? "delete" : "release"), (change) =>
      remove(operation, change, isReadFresh),
    );
    await waitFor(operation, going.flat(), "gone");
    isReadFresh &&= phase.every(({ action }) => action === "none");
  }
}

export function deletionOf(live: KubeObject, { deletion }: ApplyOptions): Write {
  return { verb: "delete", ref: refOf(live), cascade: deletion.cascade };
}

/** Passes once this very object has gone, even if another has taken its name. */
export function untilGone(object: KubeObject): Awaited {
  return {
    ref: refOf(object),
    check: (live) => (live === undefined || uidOf(live) !== uidOf(object) ? READY : waiting(whatHolds(live))),
  };
}

export function whatHolds(live: KubeObject): string {
  const finalizers = [...listAt(live, "metadata", "finalizers"), ...listAt(live, "spec", "finalizers")];
  // A Namespace's conditions say what is left in it.
  const remarks = listAt(live, "status", "conditions")
    .filter((condition) => live.kind === "Namespace" && textAt(condition, "status") === "True")
    .map((condition) => `\n  ${textAt(condition, "message")}`);
  const holders = finalizers.length > 0 ? `held by the finalizers ${finalizers.join(", ")}` : "still there";
  return `it is being deleted, and is ${holders}${remarks.join("")}`;
}

async function inspect(operation: Operation, entry: InventoryEntry): Promise<Departure> {
  const live = await operation.read(entry.ref);
  const isClaimed = await operation.context.claims.isClaimedByAnother(entry.ref, operation.options.owner);
  return { entry, observation: { live, isClaimed } };
}

/** Returns what is left to wait for. */
function remove(operation: Operation, planned: RemovalChange, isReadFresh: boolean): Promise<Awaited[]> {
  const { inventory, options } = operation;
  // kubectl deletes by name, so the read that permits it must be fresh.
  let mustRead = planned.action === "delete" && !isReadFresh;
  return operation.retry(async () => {
    const [change = planned] = mustRead ? decideRemovals([await inspect(operation, planned.entry)], [], options) : [];
    mustRead = planned.action === "delete";
    const { action, ref, observation: { live } = {} } = change;
    if (live && action === "delete") {
      if (!isTerminating(live)) await operation.write(deletionOf(live, options));
      return [{ ...untilGone(live), onReady: () => inventory.delete(ref) }];
    }
    if (live && action === "release") {
      await operation.write({ verb: "mark", ref: refOf(live), from: marksOf(live), to: {} }).catch(unlessGone);
    }
    inventory.delete(ref);
    return [];
  });
}
