import { annotationOf, type KubeObject, uidOf } from "../kube/object/identity.ts";
import { kindDefinedBy } from "../kube/object/kinds.ts";
import { helmReleaseOf, holdersOf, marksOf } from "../kube/object/marks.ts";
import { type InventoryEntry, inState, isMissing, type Origin, unfinishedWorkOf } from "./entry.ts";

/** A resource, as the marks know it. */
export interface Holder {
  /** Its id. */
  owner: string;
  /** Of a chart, its release as NAMESPACE/NAME. */
  release?: string;
}

/** The other resources that declare an object. An import ends the hold of those that it found there. */
export function otherHoldersOf(entry: InventoryEntry | undefined, live: KubeObject, holder: Holder): string[] {
  const former = entry?.origin.type === "imported" && entry.uid === uidOf(live) ? entry.origin.formerHolders : [];
  return Object.entries(marksOf(live).holders ?? {})
    .filter(([id, { isAbandoned }]) => id !== holder.owner && !isAbandoned && !former?.includes(id))
    .map(([id]) => id);
}

/** Whether the object bears this resource's mark, or is the recorded one and no other resource has marked it since. */
export function isOwned(entry: InventoryEntry | undefined, live: KubeObject, holder: Holder): boolean {
  if (holdersOf(live).includes(holder.owner) || wasMadeForRelease(live, holder)) return true;
  return entry?.uid === uidOf(live) && otherHoldersOf(entry, live, holder).length === 0;
}

/** Whether Helm or a hook made the object for this resource's release, and no resource has marked it since. */
function wasMadeForRelease(live: KubeObject, { release }: Holder): boolean {
  const maker = helmReleaseOf(live) ?? marksOf(live).hook?.release;
  return release !== undefined && maker === release && holdersOf(live).length === 0;
}

/** Whether an object with this origin is released, where others would be deleted. */
export function countsAsAdopted(origin: Origin | undefined): boolean {
  return origin?.type === "imported" ? Boolean(origin.applyOnly) : origin?.type === "adopted";
}

/** Whether the object was there before any resource wrote it, and nobody has imported it. */
export function wasAdopted(entry: InventoryEntry | undefined, live: KubeObject, holder: Holder): boolean {
  const { adopted = false } = marksOf(live);
  const holders = holdersOf(live);
  if (!isOwned(entry, live, holder)) return holders.length === 0 || adopted;
  if (entry?.origin.type === "imported" && entry.uid === uidOf(live)) return countsAsAdopted(entry.origin);
  if (!holders.includes(holder.owner)) {
    const isUnknown = entry?.origin.type === "unknown" && !wasMadeForRelease(live, holder);
    return adopted || countsAsAdopted(entry?.origin) || isUnknown;
  }
  // Someone's kubectl apply strips the other marks, and leaves those of the holders.
  if (entry?.uid === uidOf(live)) return adopted || countsAsAdopted(entry.origin);
  // An update that was never confirmed may have landed on an object that someone had just recreated.
  const isUnconfirmed = entry?.status.state === "unwritten" && entry.uid !== "";
  return adopted || (isUnconfirmed && holders.length === 1);
}

/** The entry after a look at the live object. A foreign object's uid is never recorded: that would permit deleting it. */
export function observe(known: InventoryEntry, live: KubeObject, holder: Holder): InventoryEntry {
  const traits = {
    ...known.traits,
    hasKeepPolicy: annotationOf(live, "helm.sh/resource-policy")?.trim().toLowerCase() === "keep",
    defines: kindDefinedBy(live) ?? known.traits.defines,
    namesAdded: marksOf(live).holders?.[holder.owner]?.added !== undefined,
  };
  const before = withImportCompleted(known, live);
  const entry = { ...(isMissing(before) ? inState(before, unfinishedWorkOf(before) ?? "synced") : before), traits };
  if (!isOwned(before, live, holder)) return { ...entry, ownership: "foreign", sharedWith: undefined };
  const isImported = entry.origin.type === "imported" && entry.uid === uidOf(live);
  const origin: Origin = isImported ? entry.origin : { type: wasAdopted(before, live, holder) ? "adopted" : "created" };
  const others = otherHoldersOf(before, live, holder);
  return { ...entry, ownership: "owned", uid: uidOf(live), origin, sharedWith: others.length > 0 ? others : undefined };
}

/** An import or a move names an object. The first look at it says which one that is. */
function withImportCompleted(entry: InventoryEntry, live: KubeObject): InventoryEntry {
  if (entry.origin.type !== "imported" || entry.uid !== "") return entry;
  return { ...entry, uid: uidOf(live), origin: { ...entry.origin, formerHolders: holdersOf(live) } };
}
