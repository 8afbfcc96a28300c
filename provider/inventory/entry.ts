import { showIdentity } from "../kube/mask/display.ts";
import { type KubeObject, keyOf, type Ref, refOf } from "../kube/object/identity.ts";

/** What a resource knows about one object. All but `document` is stored: see codec.ts. */
export interface InventoryEntry {
  /** Its key in `manifests`. */
  key: string;
  ref: Ref;
  /** Of the object that this resource wrote or imported. Empty until that has been seen. */
  uid: string;
  /** Its value in `manifests` while it is synced. */
  shown: string;
  /** As last applied. Undefined for write-only content. */
  document?: KubeObject;
  /** With `traits.wasAppliedByHelm`: what Helm applied, where that is not `document`. */
  helmDocument?: KubeObject;
  status: EntryStatus;
  origin: Origin;
  /** "foreign" if another resource has taken it away, or someone has recreated it. */
  ownership: "owned" | "foreign";
  /** The ids of the other resources that hold it, if any do. */
  sharedWith?: readonly string[];
  traits: Traits;
}

/** Work that an apply has left to do. */
export type Unfinished = "unwritten" | "unready" | "unpruned";

export type EntryStatus =
  | { state: "synced" | "drifted" | Unfinished; fingerprint?: Fingerprint }
  /** `unfinished` holds again if the object turns up, as it does when a write lands late. */
  | { state: "missing"; unfinished?: Unfinished };

/** The live object when it last had no drift. */
export interface Fingerprint {
  resourceVersion?: string;
  /** Of its values at the declared paths. */
  digest?: string;
}

/** How the object came to this resource. */
export type Origin =
  | { type: "created" }
  /** It was there before, and no resource owned it. Remembered because someone's `kubectl apply` strips the marks. */
  | { type: "adopted" }
  /** Its private state is lost, as a tainted resource's is. Only the marks can tell. */
  | { type: "unknown" }
  /** Imported or moved here, and not written since. */
  | {
      type: "imported";
      /** The resources that held it at the time. */
      formerHolders?: readonly string[];
      /** A `label:` import found it, so no one has named it. */
      byLabel?: boolean;
      /** It comes from a kubectl_manifest with `apply_only`, which would never have deleted it. */
      applyOnly?: boolean;
      /** The old state held no manifest, so the content only names it until a refresh has read it. */
      isUnread?: boolean;
    };

/** Facts about the object that are needed when neither it nor its document is at hand. */
export interface Traits {
  /** It is annotated helm.sh/resource-policy: keep. */
  hasKeepPolicy?: boolean;
  /** Client-side apply would mishandle it, or once would have. */
  serverSide?: boolean;
  /** A Job that the cluster removes when it has finished. */
  expires?: boolean;
  /** Of a CRD, the kind that it defines. */
  defines?: string;
  /** A workload whose configuration has changed, in an apply that failed before restarting it. */
  owesRestart?: boolean;
  /** It comes from a chart's crds/, and so is never deleted. */
  isFromCrds?: boolean;
  /** It comes from crds/ and was there before, so it is left as it is. */
  isGuest?: boolean;
  /** Helm wrote it last, and Helm keeps no last-applied annotation up to date. */
  wasAppliedByHelm?: boolean;
  /** Its mark names the objects that an update has added. */
  namesAdded?: boolean;
}

export function isSynced({ status }: InventoryEntry): boolean {
  return status.state === "synced";
}

export function isMissing({ status }: InventoryEntry): boolean {
  return status.state === "missing";
}

export function isImported({ origin }: InventoryEntry): boolean {
  return origin.type === "imported";
}

export function unfinishedWorkOf({ status }: InventoryEntry): Unfinished | undefined {
  if (status.state === "missing") return status.unfinished;
  return status.state === "synced" || status.state === "drifted" ? undefined : status.state;
}

export function fingerprintIn({ status }: InventoryEntry): Fingerprint | undefined {
  return status.state === "missing" ? undefined : status.fingerprint;
}

/** The entry of an object that was made elsewhere. The next look at it records its uid. */
export function entryOfExisting(document: KubeObject, origin: Origin, ref = refOf(document)): InventoryEntry {
  const identity = { key: keyOf(refOf(document)), ref, uid: "", shown: showIdentity(refOf(document)) };
  return { ...identity, document, status: { state: "synced" }, origin, ownership: "owned", traits: {} };
}

/** The entry in another state. It keeps what that state can hold. */
export function inState(entry: InventoryEntry, state: EntryStatus["state"]): InventoryEntry {
  const status: EntryStatus =
    state === "missing" ? { state, unfinished: unfinishedWorkOf(entry) } : { state, fingerprint: fingerprintIn(entry) };
  return { ...entry, status };
}

/** For an object with write-only values. A digest of one could be tested against guesses. */
export function withoutTraces(entry: InventoryEntry): InventoryEntry {
  const known = fingerprintIn(entry);
  const status = known ? { ...entry.status, fingerprint: { ...known, digest: undefined } } : entry.status;
  return { ...entry, status: status as EntryStatus, helmDocument: undefined };
}

/** A resource's entries during an apply or a destroy. They are true at every moment, so it may end at any. */
export class Inventory {
  private readonly byIdentity = new Map<string, InventoryEntry>();

  constructor(entries: readonly InventoryEntry[]) {
    for (const entry of entries) this.put(entry);
  }

  get entries(): InventoryEntry[] {
    return [...this.byIdentity.values()];
  }

  get(ref: Ref): InventoryEntry | undefined {
    return this.byIdentity.get(keyOf(ref));
  }

  put(entry: InventoryEntry): void {
    this.byIdentity.set(keyOf(entry.ref), entry);
  }

  /** Does nothing if there is no such entry. */
  update(ref: Ref, change: (entry: InventoryEntry) => InventoryEntry): void {
    const entry = this.get(ref);
    if (entry) this.put(change(entry));
  }

  delete(ref: Ref): void {
    this.byIdentity.delete(keyOf(ref));
  }
}
