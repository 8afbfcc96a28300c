import { decideRemovals } from "../changeset/removals.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { keyOf, type Ref } from "../kube/object/identity.ts";
import { settleParent } from "./application.ts";
import type { Operation } from "./operation.ts";
import { removeObjects } from "./remove.ts";

/** Deletes or releases some of a resource's objects. `remaining` are those that its replacement declares or takes. */
export async function destroy(
  operation: Operation,
  departing: readonly InventoryEntry[],
  remaining: readonly Ref[],
): Promise<void> {
  const { context, inventory, options } = operation;
  await removeObjects(operation, departing, (departures) => decideRemovals(departures, remaining, options));
  for (const { ref } of inventory.entries) context.run.spared.add(keyOf(ref));
  if (options.app && inventory.entries.length === 0) await settleParent(operation, options.app, undefined);
}
