import { randomUUID } from "node:crypto";
import { type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import { inNamespace, readContent } from "../../manifest/declared.ts";
import { withStatus } from "../../manifest/display.ts";
import { type KubeObject, keyOf } from "../../manifest/identity.ts";
import { stringifyForTerraform } from "../../manifest/json.ts";
import type { Stored } from "../../plugin/api.ts";
import type { Tracked } from "../../reconcile/tracked.ts";
import { formatNotes, notesOn, parseNotes, recordsFrom } from "./notes.ts";

/** Ends the id of a resource whose create failed. The delete that replaces it is told nothing else. */
export const UNFINISHED = "-unfinished";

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

export function readState({ values, private: text }: Stored<ManifestValues>): State {
  const notes = parseNotes(text);
  return {
    values,
    owner: (values.id ?? "").replace(UNFINISHED, ""),
    records: recordsFrom(notes, values),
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
  const written = { ...values, manifests, inventory };
  const notes = { objects: notesOn(records, written), appNamespace: values.app === null ? undefined : appNamespace };
  return { values: written, private: formatNotes(notes) };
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
