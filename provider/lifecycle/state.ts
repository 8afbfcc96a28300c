import { randomUUID } from "node:crypto";
import type { PriorState } from "../changeset/desired.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { type Attributes, attributesOf, decodeEntries, encodeEntries } from "../inventory/codec.ts";
import { type InventoryEntry, isImported, isSynced, withoutTraces } from "../inventory/entry.ts";
import { formatPrivateState, type PrivateState } from "../inventory/private-state.ts";
import { parsePrivateState } from "../inventory/upgrade.ts";
import { type KubeObject, keyOf } from "../kube/object/identity.ts";
import { inNamespace } from "../kube/parse/declared.ts";
import type { Stored } from "../plugin/api.ts";
import { known, type Pending } from "../plugin/values.ts";
import { optionsOf } from "./arguments.ts";
import type { Content } from "./content.ts";
import { isWhollyExported } from "./exported.ts";
import type { SharedValues } from "./values.ts";

/** Ends the id of a resource whose create failed. The delete that replaces it is told nothing else. */
export const UNFINISHED = "-unfinished";

/** A resource as Terraform has stored it. */
export interface State<V extends SharedValues = SharedValues> extends Omit<PrivateState, "objects"> {
  values: V;
  owner: string;
  /** Without their documents, which take parsing. */
  entries: InventoryEntry[];
  content: Content;
}

export function newId(): string {
  return randomUUID();
}

export function readState<V extends SharedValues>(
  { values, private: text }: Stored<V>,
  contentOf: (stored: Omit<State<V>, "content">) => Content,
): State<V> {
  const { objects, appNamespace, server, wait, release, hasOldMasks } = parsePrivateState(text);
  const stored = {
    values,
    owner: (values.id ?? "").replace(UNFINISHED, ""),
    entries: decodeEntries(objects, values),
    appNamespace: appNamespace ?? (values.namespace || undefined),
    server,
    wait,
    release,
    hasOldMasks,
  };
  return { ...stored, content: contentOf(stored) };
}

/** Whatever `attributes` say, `readState` gives the same entries back. */
export function writeState<V extends SharedValues>(
  { values, entries, appNamespace, server, wait, release }: Omit<State<V>, "owner" | "content">,
  attributes: Attributes = attributesOf(entries),
): Stored<V> {
  const objects = encodeEntries(release?.isConcealed ? entries.map(withoutTraces) : entries, attributes);
  return {
    values: { ...values, ...attributes },
    private: formatPrivateState({
      objects,
      appNamespace: values.app === null ? undefined : appNamespace,
      server,
      wait,
      release,
    }),
  };
}

/** Whether the last apply has left no work, and no refresh has found any. */
export function isSettled({ values, owner, entries }: State): boolean {
  return values.id === owner && entries.every(isSynced) && isWhollyExported(values);
}

export function storedOptionsOf({ values, owner, appNamespace, release }: Omit<State, "content">): ApplyOptions {
  return { ...optionsOf(values, owner, appNamespace), takesUnmarkedCrds: release?.isImported };
}

/** What the changeset needs of a state, or of none. `options` are those of the configuration. */
export function priorStateOf(state: State | undefined, options: ApplyOptions): PriorState {
  if (state === undefined) return { entries: [], options, isNew: true };
  const declared = state.content.declared();
  const entries = state.entries.map((entry) => ({ ...entry, document: declared?.get(entry.key)?.object }));
  return { entries, options: storedOptionsOf(state), isNew: false };
}

/** Like an object, an application's parent stays where the context first put it. */
export async function appNamespaceFor(
  cluster: Cluster,
  prior: State | undefined,
  { app, namespace }: Pending<SharedValues>,
): Promise<string | undefined> {
  if (app === null) return undefined;
  const staysInPlace = prior?.values.app === app && (!prior.values.namespace || prior.entries.some(isImported));
  return known(namespace) || (staysInPlace && prior.appNamespace) || (await cluster.context()).namespace;
}

/** Entries whose keys are unique, and the documents that declare exactly them. For a state between two contents. */
export function withDistinctKeys(entries: readonly InventoryEntry[]): {
  entries: InventoryEntry[];
  documents: KubeObject[];
} {
  const counts = new Map<string, number>();
  for (const { key } of entries) counts.set(key, (counts.get(key) ?? 0) + 1);
  // After a change of `namespace`, the old and the new object have the same document.
  const distinct = entries.map((entry) => {
    const { key, ref, document } = entry;
    if (counts.get(key) === 1) return entry;
    return { ...entry, key: keyOf(ref), document: document && inNamespace(document, ref.namespace) };
  });
  return { entries: distinct, documents: distinct.flatMap(({ document }) => document ?? []) };
}
