import { type InventoryEntry, isImported, isMissing, unfinishedWorkOf } from "../inventory/entry.ts";
import type { Ref } from "../kube/object/identity.ts";
import { rollsOut } from "../kube/object/workload.ts";
import type { Goal } from "./desired.ts";
import type { RemovalChange } from "./removals.ts";
import { mayRecreate, type WriteChange } from "./writes.ts";

/** An object's annotations may take 256 KB in all. */
const MOST_ADDED = 500;

/**
 * An update that dies records nothing, so the objects that it adds would be in no state. It first names them in its
 * hold on an object that state has, where a refresh finds them. A release's pending revision does that for a chart.
 */
export function decideAnnouncement(
  { writes, removals }: { writes: readonly WriteChange[]; removals: readonly RemovalChange[] },
  { options, release, staying }: Goal,
): { on: Ref; added: Ref[] } | undefined {
  // What a refresh has found in this way is not recorded either, until an apply ends.
  const added = [...writes, ...removals].filter(({ entry }) => !entry || unfinishedWorkOf(entry) === "unpruned");
  if (release || staying || added.length === 0) return undefined;
  const lasting = writes.filter((change) => !mayRecreate(change, options));
  // Best is an object that is written anyway, and worst one that goes before the update ends.
  const anchor = [
    ...lasting.filter(({ due }) => due !== undefined),
    ...lasting.filter(({ object }) => !rollsOut(object)),
    ...writes,
    ...removals,
  ].find(({ entry }) => entry && bearsHold(entry));
  return anchor && { on: anchor.ref, added: added.slice(0, MOST_ADDED).map(({ ref }) => ref) };
}

function bearsHold(entry: InventoryEntry): boolean {
  const isRecorded = entry.uid !== "" && !isMissing(entry) && unfinishedWorkOf(entry) !== "unpruned";
  return isRecorded && entry.ownership === "owned" && !isImported(entry) && !entry.traits.expires;
}
