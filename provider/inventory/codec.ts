import { hasStatus, showIdentity, withStatus } from "../kube/mask/display.ts";
import { keyOf, type Ref } from "../kube/object/identity.ts";
import { equal } from "../kube/object/json.ts";
import {
  type EntryStatus,
  fingerprintIn,
  type InventoryEntry,
  isMissing,
  type Origin,
  unfinishedWorkOf,
} from "./entry.ts";
import { countsAsAdopted } from "./ownership.ts";
import type { StoredEntry } from "./private-state.ts";

export interface InventoryItem {
  api_version: string;
  kind: string;
  namespace: string;
  name: string;
  uid: string;
}

/** The attributes that hold the public part of each entry. */
export interface Attributes {
  manifests: Record<string, string> | null;
  inventory: InventoryItem[] | null;
}

type Listed = Pick<InventoryEntry, "key" | "ref" | "uid">;

const PENDING = { unwritten: "not written", unready: "not ready" } as const;

/** `drift` holds, by key, values of `manifests` that show live values. */
export function attributesOf(entries: readonly InventoryEntry[], drift?: ReadonlyMap<string, string>): Attributes {
  const present = entries.filter((entry) => !isMissing(entry));
  return {
    manifests: Object.fromEntries(present.map((entry) => [entry.key, manifestOf(entry, drift?.get(entry.key))])),
    inventory: present.map(({ ref, uid }) => itemOf(ref, uid)),
  };
}

export function itemOf({ apiVersion, kind, namespace, name }: Ref, uid: string): InventoryItem {
  return { api_version: apiVersion, kind, namespace, name, uid };
}

/** What `decodeEntries` needs beside the attributes to give these entries back. */
export function encodeEntries(entries: readonly InventoryEntry[], attributes: Attributes): StoredEntry[] {
  // Terraform normalises the text of attributes, after which other keys would lead to the wrong item, or to none.
  const areKeysStable = entries.every(({ key }) => key === key.normalize());
  const listed = new Map(areKeysStable ? listedIn(attributes).map((item) => [item.key, item]) : []);
  return entries.map((entry) => {
    const { key, ref, uid, shown } = entry;
    const item = listed.get(key);
    return {
      key,
      ...(item?.uid === uid && equal({ ...item.ref }, { ...ref }) ? {} : { ref, uid }),
      shown: attributes.manifests?.[key] === shown ? undefined : shown,
      ...encodeFlags(entry),
    };
  });
}

export function decodeEntries(stored: readonly StoredEntry[] | undefined, attributes: Attributes): InventoryEntry[] {
  const items = listedIn(attributes);
  const manifestAt = (key: string, ref: Ref): string => attributes.manifests?.[key] ?? showIdentity(ref);
  // The delete of a tainted resource gets no private state, and an upgrade cannot write any.
  if (stored === undefined) return items.map((item) => fromAttributesAlone(item, manifestAt(item.key, item.ref)));

  const listed = new Map(items.map((item) => [item.key, item]));
  return stored.flatMap((one) => {
    const { ref, uid = "" } = one.ref ? one : (listed.get(one.key) ?? one);
    // Without a ref, somebody has edited the object out of the state.
    return ref ? { key: one.key, ref, uid, shown: one.shown ?? manifestAt(one.key, ref), ...decodeFlags(one) } : [];
  });
}

function encodeFlags(entry: InventoryEntry): Omit<StoredEntry, "key"> {
  const { status, origin, ownership, traits } = entry;
  const [adopted, unfinished, fingerprint] = [countsAsAdopted(origin), unfinishedWorkOf(entry), fingerprintIn(entry)];
  const imported = origin.type === "imported" ? origin : undefined;
  const plain = origin.type === "unknown" ? undefined : adopted ? "adopted" : "own";
  return {
    standing: ownership === "foreign" ? "foreign" : traits.hasKeepPolicy ? "kept" : plain,
    adopted: adopted || undefined,
    imported: imported && true,
    formerOwner: imported?.formerHolders?.join() || undefined,
    byLabel: imported?.byLabel || undefined,
    sharedWith: entry.sharedWith,
    applyOnly: imported?.applyOnly || undefined,
    serverSide: traits.serverSide || undefined,
    expires: traits.expires || undefined,
    defines: traits.defines,
    owesRestart: traits.owesRestart,
    version: fingerprint?.resourceVersion,
    seen: fingerprint?.digest,
    absent: status.state === "missing" || undefined,
    drifted: status.state === "drifted" || undefined,
    pending: unfinished && PENDING[unfinished],
  };
}

function decodeFlags(stored: Omit<StoredEntry, "key">): Omit<InventoryEntry, keyof Listed | "shown"> {
  const { standing, formerOwner, applyOnly, serverSide, expires, defines, owesRestart, version, seen, pending } =
    stored;
  const unfinished = pending && (pending === PENDING.unready ? "unready" : "unwritten");
  const fingerprint = (version ?? seen) === undefined ? undefined : { resourceVersion: version, digest: seen };
  const status: EntryStatus = stored.absent
    ? { state: "missing", unfinished }
    : { state: unfinished ?? (stored.drifted ? "drifted" : "synced"), fingerprint };
  const origin: Origin = stored.imported
    ? { type: "imported", formerHolders: formerOwner?.split(","), byLabel: stored.byLabel, applyOnly }
    : { type: stored.adopted || standing === "adopted" ? "adopted" : standing ? "created" : "unknown" };
  const traits = { hasKeepPolicy: standing === "kept" || undefined, serverSide, expires, defines, owesRestart };
  return {
    status,
    origin,
    ownership: standing === "foreign" ? "foreign" : "owned",
    sharedWith: stored.sharedWith,
    traits,
  };
}

function listedIn({ inventory, manifests }: Attributes): Listed[] {
  return (inventory ?? []).map(({ api_version: apiVersion, kind, namespace, name, uid }) => {
    const ref = { apiVersion, kind, namespace, name };
    return { key: manifests?.[keyOf(ref)] === undefined ? keyOf({ ...ref, namespace: "" }) : keyOf(ref), ref, uid };
  });
}

function fromAttributesAlone(item: Listed, manifest: string): InventoryEntry {
  const pending = hasStatus(manifest) ? PENDING.unwritten : undefined;
  const flags = decodeFlags({ pending, imported: item.uid === "" && !pending });
  return { ...item, shown: withStatus(manifest, undefined), ...flags };
}

/** An entry that needs work differs from every planned value, so that the next plan shows it. */
function manifestOf(entry: InventoryEntry, drift: string | undefined): string {
  const unfinished = unfinishedWorkOf(entry);
  const isDriftHidden = entry.status.state === "drifted" && (drift ?? entry.shown) === entry.shown;
  const status = unfinished ? PENDING[unfinished] : isDriftHidden ? "changed outside Terraform" : undefined;
  return withStatus(drift ?? entry.shown, status);
}
