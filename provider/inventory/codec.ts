import { hasStatus, showIdentity, withStatus } from "../kube/mask/display.ts";
import { type KubeObject, keyOf, type Ref } from "../kube/object/identity.ts";
import { equal, parseJson, stringify } from "../kube/object/json.ts";
import { type InventoryEntry, isMissing, unfinishedWorkOf } from "./entry.ts";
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

const PENDING = { unwritten: "not written", unready: "not ready", unpruned: "not pruned" } as const;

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
    const { key, ref, uid, shown, status, origin, ownership, sharedWith, traits, helmDocument } = entry;
    const given = Object.entries(traits).filter(([, value]) => value);
    const item = listed.get(key);
    return {
      key,
      ...(item?.uid === uid && equal({ ...item.ref }, { ...ref }) ? {} : { ref, uid }),
      shown: attributes.manifests?.[key] === shown ? undefined : shown,
      status,
      origin: origin.type === "created" ? undefined : origin,
      ownership: ownership === "owned" ? undefined : ownership,
      sharedWith,
      traits: given.length > 0 ? Object.fromEntries(given) : undefined,
      helmDocument: helmDocument && stringify(helmDocument),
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
    // Somebody has edited the object out of the state.
    if (ref === undefined) return [];
    const { key, shown = manifestAt(key, ref), status = { state: "synced" }, sharedWith, traits = {} } = one;
    const { origin = { type: "created" }, ownership = "owned" } = one;
    const helmDocument = one.helmDocument === undefined ? undefined : (parseJson(one.helmDocument) as KubeObject);
    return { key, ref, uid, shown, status, origin, ownership, sharedWith, traits, helmDocument };
  });
}

function listedIn({ inventory, manifests }: Attributes): Listed[] {
  return (inventory ?? []).map(({ api_version: apiVersion, kind, namespace, name, uid }) => {
    const ref = { apiVersion, kind, namespace, name };
    return { key: manifests?.[keyOf(ref)] === undefined ? keyOf({ ...ref, namespace: "" }) : keyOf(ref), ref, uid };
  });
}

function fromAttributesAlone(item: Listed, manifest: string): InventoryEntry {
  const isUnfinished = hasStatus(manifest);
  return {
    ...item,
    shown: withStatus(manifest, undefined),
    status: { state: isUnfinished ? "unwritten" : "synced" },
    origin: { type: item.uid === "" && !isUnfinished ? "imported" : "unknown" },
    ownership: "owned",
    traits: {},
  };
}

/** An entry that needs work differs from every planned value, so that the next plan shows it. */
function manifestOf(entry: InventoryEntry, drift: string | undefined): string {
  const unfinished = unfinishedWorkOf(entry);
  const isDriftHidden = entry.status.state === "drifted" && (drift ?? entry.shown) === entry.shown;
  const status = unfinished ? PENDING[unfinished] : isDriftHidden ? "changed outside Terraform" : undefined;
  return withStatus(drift ?? entry.shown, status);
}
