import type { ManifestValues } from "../../../schema/manifest.ts";
import { Problem } from "../../diagnostics.ts";
import { hasStatus, showIdentity, withStatus } from "../../manifest/display.ts";
import { keyOf, type Ref } from "../../manifest/identity.ts";
import { equal } from "../../manifest/json.ts";
import type { Tracked } from "../../reconcile/tracked.ts";

const NOTES_FORMAT = 1;

/** Terraform's private data for a resource. */
export interface Notes {
  format: number;
  objects?: Note[];
  appNamespace?: string;
  /** In the plan of a create: what it declares, for the delete that runs before it. */
  successor?: Ref[] | "unknown";
}

/**
 * A record without what the attributes say already: `ref` and `uid` if `inventory` has them, and `shown` if that is its
 * entry in `manifests`. Terraform writes all of its state after each resource, so every byte costs many times over.
 */
type Note = Omit<Tracked, "document" | "ref" | "uid" | "shown"> & Partial<Pick<Tracked, "ref" | "uid" | "shown">>;

type Listed = Pick<Tracked, "key" | "ref" | "uid">;

export function refuseNewerFormat(stored: number, known: number): void {
  if (stored > known) {
    throw new Problem("The state is from a newer release of the k8s provider", "Upgrade the provider.");
  }
}

/** Another provider's private data, or none, reads as empty notes. */
export function parseNotes(text: string): Notes {
  const notes: Notes = text.startsWith('{"format":') ? JSON.parse(text) : { format: NOTES_FORMAT };
  refuseNewerFormat(notes.format, NOTES_FORMAT);
  return notes;
}

export function formatNotes(notes: Omit<Notes, "format">): string {
  return JSON.stringify({ format: NOTES_FORMAT, ...notes });
}

/** What `recordsFrom` needs beside `values` to give these records back. */
export function notesOn(records: readonly Tracked[], values: ManifestValues): Note[] {
  // Terraform normalises the text of attributes, after which other keys would lead to the wrong entry, or to none.
  const areKeysStable = records.every(({ key }) => key === key.normalize());
  const listed = new Map(areKeysStable ? inventoryOf(values).map((entry) => [entry.key, entry]) : []);
  return records.map(({ document: _document, ref, uid, shown, ...note }) => {
    const entry = listed.get(note.key);
    const isListed = entry?.uid === uid && equal({ ...entry.ref }, { ...ref });
    return {
      ...note,
      ...(isListed ? {} : { ref, uid }),
      // A digest of a write-only value could be tested against guesses.
      seen: values.content === null ? undefined : note.seen,
      shown: values.manifests?.[note.key] === shown ? undefined : shown,
    };
  });
}

export function recordsFrom({ objects }: Notes, values: ManifestValues): Tracked[] {
  const inventory = inventoryOf(values);
  const entryOf = (key: string, ref: Ref): string => values.manifests?.[key] ?? showIdentity(ref);
  // Terraform keeps the notes from the delete of a tainted resource, and an upgrade cannot write any.
  if (objects === undefined) return inventory.map((entry) => bareRecord(entry, entryOf(entry.key, entry.ref)));

  const listed = new Map(inventory.map((entry) => [entry.key, entry]));
  return objects.flatMap((note) => {
    const { ref, uid = "" } = note.ref ? note : (listed.get(note.key) ?? note);
    // Without a ref, somebody has edited the object out of the state.
    return ref ? { ...note, ref, uid, shown: note.shown ?? entryOf(note.key, ref) } : [];
  });
}

function inventoryOf({ inventory, manifests }: ManifestValues): Listed[] {
  return (inventory ?? []).map(({ api_version: apiVersion, kind, namespace, name, uid }) => {
    const ref = { apiVersion, kind, namespace, name };
    return { key: manifests?.[keyOf(ref)] === undefined ? keyOf({ ...ref, namespace: "" }) : keyOf(ref), ref, uid };
  });
}

function bareRecord(listed: Listed, entry: string): Tracked {
  const pending = hasStatus(entry) ? "not written" : undefined;
  const imported = (listed.uid === "" && !pending) || undefined;
  return { ...listed, shown: withStatus(entry, undefined), pending, imported };
}
