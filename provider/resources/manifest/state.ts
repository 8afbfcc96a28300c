import { randomUUID } from "node:crypto";
import { blankOf } from "../../../schema/block.ts";
import { type ManifestValues, manifestBlock } from "../../../schema/manifest.ts";
import type { PriorState } from "../../changeset/desired.ts";
import type { ApplyOptions } from "../../changeset/options.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { type Attributes, attributesOf, decodeEntries, encodeEntries } from "../../inventory/codec.ts";
import { type InventoryEntry, isImported } from "../../inventory/entry.ts";
import { formatPrivateState, parsePrivateState } from "../../inventory/private-state.ts";
import { type KubeObject, keyOf } from "../../kube/object/identity.ts";
import { stringifyForTerraform } from "../../kube/object/json.ts";
import { type ContentCache, inNamespace } from "../../kube/parse/declared.ts";
import type { Stored } from "../../plugin/api.ts";
import { optionsOf } from "./arguments.ts";
import { documentsIn } from "./documents.ts";

/** Ends the id of a resource whose create failed. The delete that replaces it is told nothing else. */
export const UNFINISHED = "-unfinished";

/** A resource as Terraform has stored it. */
export interface State {
  values: ManifestValues;
  owner: string;
  /** Without their documents, which take parsing. */
  entries: InventoryEntry[];
  /** Where the parent of its application is. */
  appNamespace: string | undefined;
  /** The address at which its objects were last found. */
  server?: string;
}

export function newId(): string {
  return randomUUID();
}

export function blankValues(): ManifestValues {
  return blankOf(manifestBlock);
}

export function readState({ values, private: text }: Stored<ManifestValues>): State {
  const { objects, appNamespace, server } = parsePrivateState(text);
  return {
    values,
    owner: (values.id ?? "").replace(UNFINISHED, ""),
    entries: decodeEntries(objects, values),
    appNamespace: appNamespace ?? (values.namespace || undefined),
    server,
  };
}

/** Whatever `attributes` say, `readState` gives the same entries back. */
export function writeState(
  { values, entries, appNamespace, server }: Omit<State, "owner">,
  attributes: Attributes = attributesOf(entries),
): Stored<ManifestValues> {
  // A digest of a write-only value could be tested against guesses.
  const objects = encodeEntries(entries, attributes).map((one) =>
    values.content === null ? { ...one, seen: undefined } : one,
  );
  return {
    values: { ...values, ...attributes },
    private: formatPrivateState({ objects, appNamespace: values.app === null ? undefined : appNamespace, server }),
  };
}

export function documentOf({ values }: State, { key }: InventoryEntry, cache: ContentCache): KubeObject | undefined {
  return documentsIn(values, cache)?.get(key)?.object;
}

export function storedOptionsOf({ values, owner, appNamespace }: State): ApplyOptions {
  return optionsOf(values, owner, appNamespace);
}

/** What the changeset needs of a state, or of none. `options` are those of the configuration. */
export function priorStateOf(state: State | undefined, options: ApplyOptions, cache: ContentCache): PriorState {
  if (state === undefined) return { entries: [], options, isNew: true };
  const declared = documentsIn(state.values, cache);
  const entries = state.entries.map((entry) => ({ ...entry, document: declared?.get(entry.key)?.object }));
  return { entries, options: storedOptionsOf(state), isNew: false };
}

/** Like an object, an application's parent stays where the context first put it. */
export async function appNamespaceFor(
  cluster: Cluster,
  prior: State | undefined,
  config: ManifestValues,
): Promise<string | undefined> {
  if (config.app === null) return undefined;
  const staysInPlace = prior?.values.app === config.app && (!prior.values.namespace || prior.entries.some(isImported));
  return config.namespace || (staysInPlace && prior.appNamespace) || (await cluster.context()).namespace;
}

/** Entries whose keys are unique, and a content that declares exactly them. For a state between two contents. */
export function asContent(entries: readonly InventoryEntry[]): { entries: InventoryEntry[]; content: string } {
  const counts = new Map<string, number>();
  for (const { key } of entries) counts.set(key, (counts.get(key) ?? 0) + 1);
  // After a change of `namespace`, the old and the new object have the same document.
  const distinct = entries.map((entry) => {
    const { key, ref, document } = entry;
    if (counts.get(key) === 1) return entry;
    return { ...entry, key: keyOf(ref), document: document && inNamespace(document, ref.namespace) };
  });
  const documents = distinct.flatMap(({ document }) => (document ? `${stringifyForTerraform(document)}\n` : []));
  return { entries: distinct, content: documents.join("---\n") };
}
