import { randomUUID } from "node:crypto";
import { type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import { inNamespace, readContent } from "../../manifest/declared.ts";
import { hasStatus, showIdentity, withStatus } from "../../manifest/display.ts";
import { type KubeObject, keyOf, type Ref } from "../../manifest/identity.ts";
import { stringifyForTerraform } from "../../manifest/json.ts";
import { Problem } from "../../manifest/problem.ts";
import type { Stored } from "../../plugin/api.ts";
import type { Tracked } from "../../reconcile/tracked.ts";

const NOTES_FORMAT = 1;

/** Ends the id of a resource whose create failed. The delete that replaces it is told nothing else. */
export const UNFINISHED = "-unfinished";

/** Terraform's private data for a resource. */
export interface Notes {
  format: number;
  /** `shown` is stored only while the entry in `manifests` differs from it. */
  objects?: (Omit<Tracked, "document" | "shown"> & { shown?: string })[];
  appNamespace?: string;
  /** In the plan of a create: what it declares, for the delete that runs before it. */
  successor?: Ref[] | "unknown";
}

export interface State {
  values: ManifestValues;
  owner: string;
  records: Tracked[];
  appNamespace: string | undefined;
}

export function newId(): string {
  return randomUUID();
}

export function blankValues(): ManifestValues {
  const names = [...Object.keys(manifestBlock.attributes), ...Object.keys(manifestBlock.blocks)];
  return Object.fromEntries(names.map((name) => [name, null])) as ManifestValues;
}

export function refuseNewerFormat(stored: number, known: number): void {
  if (stored > known)
    throw new Problem("The state is from a newer release of the k8s provider", "Upgrade the provider.");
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

export function readState({ values, private: text }: Stored<ManifestValues>): State {
  const notes = parseNotes(text);
  const records =
    notes.objects?.map((note) => ({
      ...note,
      shown: note.shown ?? values.manifests?.[note.key] ?? showIdentity(note.ref),
    })) ?? recordsFromInventory(values);
  return {
    values,
    owner: (values.id ?? "").replace(UNFINISHED, ""),
    records,
    appNamespace: notes.appNamespace ?? (values.namespace || undefined),
  };
}

export function documentOf({ content }: ManifestValues, { key }: Tracked): KubeObject | undefined {
  return content === null ? undefined : readContent(content).get(key)?.object;
}

export function withDocuments({ values, records }: State): Tracked[] {
  return records.map((record) => ({ ...record, document: documentOf(values, record) }));
}

/** `drift` holds, by key, the entries that show live values. */
export function writeState(
  { values, records, appNamespace }: Omit<State, "owner">,
  drift: ReadonlyMap<string, string> = new Map(),
): Stored<ManifestValues> {
  const present = records.filter(({ absent }) => !absent);
  const manifests = Object.fromEntries(present.map((record) => [record.key, entryOf(record, drift.get(record.key))]));
  const inventory = present.map(({ ref: { apiVersion, kind, namespace, name }, uid }) => ({
    api_version: apiVersion,
    kind,
    namespace,
    name,
    uid,
  }));
  const objects = records.map(({ document: _document, shown, ...note }) => ({
    ...note,
    // A digest of a write-only value could be tested against guesses.
    seen: values.content === null ? undefined : note.seen,
    shown: manifests[note.key] === shown ? undefined : shown,
  }));
  return {
    values: { ...values, manifests, inventory },
    private: formatNotes({ objects, appNamespace: values.app === null ? undefined : appNamespace }),
  };
}

/** Records whose keys are unique, and a content that declares exactly them. For a state between two contents. */
export function asContent(records: readonly Tracked[]): { records: Tracked[]; content: string } {
  const counts = new Map<string, number>();
  for (const { key } of records) counts.set(key, (counts.get(key) ?? 0) + 1);
  // After a change of `namespace`, the old and the new object have the same document.
  const distinct = records.map((record) =>
    counts.get(record.key) === 1
      ? record
      : {
          ...record,
          key: keyOf(record.ref),
          document: record.document && inNamespace(record.document, record.ref.namespace),
        },
  );
  const documents = distinct.flatMap(({ document }) => (document ? `${stringifyForTerraform(document)}\n` : []));
  return { records: distinct, content: documents.join("---\n") };
}

function entryOf({ shown, pending, drifted }: Tracked, drift: string | undefined): string {
  const isDriftVisible = drift !== undefined && drift !== shown;
  return withStatus(drift ?? shown, pending ?? (drifted && !isDriftVisible ? "changed outside Terraform" : undefined));
}

/** Terraform keeps the notes from the delete of a tainted resource, and an upgrade cannot write any. */
function recordsFromInventory({ inventory, manifests }: ManifestValues): Tracked[] {
  return (inventory ?? []).map(({ api_version: apiVersion, kind, namespace, name, uid }) => {
    const ref = { apiVersion, kind, namespace, name };
    const key = manifests?.[keyOf(ref)] === undefined ? keyOf({ ...ref, namespace: "" }) : keyOf(ref);
    const entry = manifests?.[key] ?? showIdentity(ref);
    const pending = hasStatus(entry) ? "not written" : undefined;
    return {
      key,
      ref,
      uid,
      shown: withStatus(entry, undefined),
      pending,
      imported: (uid === "" && !pending) || undefined,
    };
  });
}
