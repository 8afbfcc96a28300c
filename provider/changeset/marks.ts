import { appIdOf } from "../inventory/application.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { countsAsAdopted, otherHoldersOf, wasAdopted } from "../inventory/ownership.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { type Marks, marksOf } from "../kube/object/marks.ts";
import type { ApplyOptions } from "./options.ts";

/** The marks that an object bears once this resource has written it. */
export function marksFor(
  entry: InventoryEntry | undefined,
  live: KubeObject | undefined,
  options: ApplyOptions,
): Marks {
  const { owner } = options;
  const app = options.app && appIdOf(options.app);
  const found = marksOf(live);
  // The resources of one application count as one holder.
  const sibling = app !== undefined && found.app === app ? found.owner : undefined;
  const known = live ? otherHoldersOf(entry, live, owner) : (entry?.sharedWith ?? []);
  const others = options.takeOwnership ? [] : known.filter((id) => id !== sibling);
  // A holder's own mark is never tidied away: another resource may be joining, and has seen it there.
  const holders = others.length > 0 || found.holders?.includes(owner) ? [...others, owner] : [];
  const wasApplyOnly = entry?.origin.type === "imported" && countsAsAdopted(entry.origin);
  return { owner, holders, adopted: live ? wasAdopted(entry, live, owner) : wasApplyOnly, app };
}

/** The marks that stay when this resource leaves an object to its other holders. */
export function marksWithout(live: KubeObject, { owner, app }: ApplyOptions, entry?: InventoryEntry): Marks {
  const found = marksOf(live);
  return {
    // If the mark has been stripped, a holder that has joined since has no other way to know.
    adopted: wasAdopted(entry, live, owner),
    owner: found.owner === owner ? undefined : found.owner,
    holders: found.holders?.filter((id) => id !== owner),
    app: app && found.app === appIdOf(app) ? undefined : found.app,
  };
}
