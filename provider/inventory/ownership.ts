import { annotationOf, type KubeObject, uidOf } from "../manifest/identity.ts";
import { kindDefinedBy } from "../manifest/kinds.ts";
import { marksOf } from "../manifest/marks.ts";
import { type InventoryEntry, inState, isMissing, type Origin, unfinishedWorkOf } from "./entry.ts";

/** Whether the object bears this resource's mark, or is the recorded one and no other resource has marked it since. */
export function isOwned(entry: InventoryEntry | undefined, live: KubeObject, owner: string): boolean {
  const marked = marksOf(live).owner;
  const formerOwner = entry?.origin.type === "imported" ? entry.origin.formerOwner : undefined;
  return marked === owner || (entry?.uid === uidOf(live) && (marked === undefined || marked === formerOwner));
}

/** Whether an object with this origin is released, where others would be deleted. */
export function countsAsAdopted(origin: Origin | undefined): boolean {
  return origin?.type === "imported" ? Boolean(origin.applyOnly) : origin?.type === "adopted";
}

/** Whether the object was there before any resource wrote it, and nobody has imported it. */
export function wasAdopted(entry: InventoryEntry | undefined, live: KubeObject, owner: string): boolean {
  const marks = marksOf(live);
  if (!isOwned(entry, live, owner)) return marks.owner === undefined || Boolean(marks.adopted);
  const areMarksOurs = marks.owner === owner && entry?.origin.type !== "imported";
  return areMarksOurs ? Boolean(marks.adopted) : countsAsAdopted(entry?.origin);
}

/** The entry after a look at the live object. A foreign object's uid is never recorded: that would permit deleting it. */
export function observe(known: InventoryEntry, live: KubeObject, owner: string): InventoryEntry {
  const present = isMissing(known) ? inState(known, unfinishedWorkOf(known) ?? "synced") : known;
  const traits = {
    ...known.traits,
    hasKeepPolicy: annotationOf(live, "helm.sh/resource-policy") === "keep",
    defines: kindDefinedBy(live) ?? known.traits.defines,
  };
  const entry = { ...withImportCompleted(present, live), traits };
  if (!isOwned(entry, live, owner)) return { ...entry, ownership: "foreign" };
  const origin: Origin =
    entry.origin.type === "imported" ? entry.origin : { type: wasAdopted(entry, live, owner) ? "adopted" : "created" };
  return { ...entry, ownership: "owned", uid: uidOf(live), origin };
}

/** An import or a move names an object. The first look at it says which one that is. */
function withImportCompleted(entry: InventoryEntry, live: KubeObject): InventoryEntry {
  if (entry.origin.type !== "imported" || entry.uid !== "") return entry;
  return { ...entry, uid: uidOf(live), origin: { ...entry.origin, formerOwner: marksOf(live).owner } };
}
