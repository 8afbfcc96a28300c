import { type ApplyMode, CLIENT_SIDE_MANAGER, managerOf } from "../cluster/mode.ts";
import { type InventoryEntry, unfinishedWorkOf } from "../inventory/entry.ts";
import type { Step } from "../kube/fields/path.ts";
import { type FieldOwner, fieldOwnersOf } from "../kube/merge/managed-fields.ts";
import type { MergeRules } from "../kube/merge/merger.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { lastAppliedOf } from "../kube/object/last-applied.ts";
import type { ApplyOptions } from "./options.ts";

/** Starts the names under which this provider writes what no document of the object declares. */
const PROVIDER_PREFIX = "terraform-provider-k8s-";
const HELM_MANAGER = /^(?:helm$|terraform-provider-helm)/;
/** Keeps a replica count that has left a document which is applied server-side. */
export const HANDOVER_MANAGER = `${PROVIDER_PREFIX}handover`;

/** Sorts an object's field managers into this resource's own, those that `revert_managers` names, and the rest. */
export function mergeRulesFor(
  { entry, formerMode }: { entry: InventoryEntry | undefined; formerMode?: ApplyMode },
  live: KubeObject,
  options: ApplyOptions,
  mode: ApplyMode,
  unmanaged: readonly Step[][],
): MergeRules & { hasOtherOwnEntries: boolean } {
  // On an object that has long been applied server-side, the annotation shows that the client-side writes are a person's.
  const isSettled = options.mode.serverSide && !formerMode && !(entry && unfinishedWorkOf(entry));
  const defaults = isSettled && lastAppliedOf(live) ? [] : [CLIENT_SIDE_MANAGER];
  const own = [managerOf(mode), ...(formerMode ? [managerOf(formerMode)] : []), ...defaults];
  const isOwn = ({ manager, subresource }: FieldOwner): boolean =>
    (own.includes(manager) || (entry?.traits.wasAppliedByHelm === true && HELM_MANAGER.test(manager))) && !subresource;
  const isReplaced = ({ manager, operation }: FieldOwner): boolean =>
    mode.serverSide && operation === "Apply" && manager === managerOf(mode);
  return {
    mode: options.mode.serverSide ? "server-side" : mode.serverSide ? "forced" : "client-side",
    isOwn,
    isReplaced,
    isReverted: (owner) =>
      !isOwn(owner) &&
      !owner.manager.startsWith(PROVIDER_PREFIX) &&
      options.revertManagers.some((pattern) => pattern.test(owner.manager)),
    unmanaged,
    hasOtherOwnEntries: fieldOwnersOf(live).some((owner) => isOwn(owner) && !isReplaced(owner)),
  };
}
