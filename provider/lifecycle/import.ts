import type { InventoryEntry } from "../inventory/entry.ts";
import type { StoredRelease } from "../inventory/private-state.ts";
import { newId, type State } from "./state.ts";
import type { SharedValues } from "./values.ts";

/** The state for objects that were made elsewhere. Nothing is written to them, and the next refresh records their uids. */
export function importedState<V extends SharedValues>(
  entries: InventoryEntry[],
  values: V,
  release?: StoredRelease,
): Omit<State<V>, "content"> {
  const owner = newId();
  const namespace = values.namespace ?? entries.find(({ ref }) => ref.namespace)?.ref.namespace ?? null;
  const named = { ...values, id: owner, namespace, wait: values.wait ?? true };
  return { values: named, owner, entries, appNamespace: namespace ?? undefined, release };
}
