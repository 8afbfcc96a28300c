import { annotationOf, type KubeObject, type Ref, uidOf } from "../manifest/identity.ts";
import { kindDefinedBy } from "../manifest/kinds.ts";
import { marksOf } from "../manifest/marks.ts";

/** Whose an object is. Only "own" is ever deleted. */
export type Standing = "own" | "adopted" | "kept" | "foreign";

/** What is known about one object. All but `document` is stored, so a field's meaning must never change. */
export interface Tracked {
  /** Its key in `manifests`. */
  key: string;
  ref: Ref;
  /** Of the object that was created or imported. Empty until that has been seen. */
  uid: string;
  /** Its entry in `manifests` while nothing is amiss. */
  shown: string;
  /** As last applied. Undefined for write-only content. */
  document?: KubeObject;

  standing?: Standing;
  /** Remembered because someone else's `kubectl apply` strips the marks. */
  adopted?: boolean;
  /** Imported or moved here, and not written since. */
  imported?: boolean;
  /** Whose mark it had when it was imported. */
  formerOwner?: string;
  /** Moved from a resource that would never have deleted it. */
  applyOnly?: boolean;
  /** Client-side apply would mishandle it, or once would have. */
  serverSide?: boolean;
  /** A Job that the cluster removes when it has finished. */
  expires?: boolean;
  /** Of a CRD, the kind that it defines. */
  defines?: string;

  /** The resource version, and a digest of the declared paths, at which it last had no drift. */
  version?: string;
  seen?: string;

  absent?: boolean;
  drifted?: boolean;
  pending?: "not written" | "not ready";
}

export function isSettled({ absent, drifted, pending }: Tracked): boolean {
  return !absent && !drifted && !pending;
}

/** Whether the object bears this owner's mark, or is the recorded one and nobody has claimed it since. */
export function isHeld(record: Tracked | undefined, live: KubeObject, owner: string): boolean {
  const marked = marksOf(live).owner;
  return marked === owner || (record?.uid === uidOf(live) && (marked === undefined || marked === record.formerOwner));
}

export function wasAdopted(record: Tracked | undefined, live: KubeObject, owner: string): boolean {
  const marks = marksOf(live);
  if (!isHeld(record, live, owner)) return marks.owner === undefined || Boolean(marks.adopted);
  if (record?.imported) return Boolean(record.applyOnly);
  return Boolean(marks.owner === owner ? marks.adopted : record?.adopted);
}

export function standingOf(record: Tracked, live: KubeObject, owner: string): Standing {
  if (!isHeld(record, live, owner)) return "foreign";
  if (annotationOf(live, "helm.sh/resource-policy") === "keep") return "kept";
  return wasAdopted(record, live, owner) ? "adopted" : "own";
}

/** The record after a look at the live object. A stranger's uid is never recorded: that would permit deleting it. */
export function sighted(known: Tracked, live: KubeObject, owner: string): Tracked {
  const isFirstSight = known.imported && known.uid === "";
  const record = isFirstSight ? { ...known, uid: uidOf(live), formerOwner: marksOf(live).owner } : known;
  const standing = standingOf(record, live, owner);
  const seen = { ...record, standing, absent: undefined, defines: kindDefinedBy(live) ?? record.defines };
  if (standing === "foreign") return seen;
  return { ...seen, uid: uidOf(live), adopted: wasAdopted(record, live, owner) || undefined };
}
