import { mayBeRecreated } from "../changeset/consent.ts";
import { type DesiredObject, declaresSame } from "../changeset/desired.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { type InventoryItem, itemOf } from "../inventory/codec.ts";
import { type InventoryEntry, isMissing, isSynced, unfinishedWorkOf } from "../inventory/entry.ts";
import { keyOf } from "../kube/object/identity.ts";
import { known, type Pending, Unknown } from "../plugin/values.ts";

/** Terraform compares the list by position, and prints about six lines for each item that differs. */
const MOST_DISPLACED = 3;

/** A declared object, as far as the configuration and the prior state tell. */
export interface PlannedObject extends DesiredObject {
  entry: InventoryEntry | undefined;
  /** Whether it will still be the object that the entry records. */
  keepsUid: boolean;
}

/** `hasUnknownOverride` tells the objects whose documents are not complete. */
export function planObjects(
  objects: readonly DesiredObject[],
  entries: readonly InventoryEntry[],
  options: ApplyOptions,
  hasUnknownOverride: (object: DesiredObject) => boolean,
): PlannedObject[] {
  const present = new Map(entries.flatMap((entry) => (isMissing(entry) ? [] : [[keyOf(entry.ref), entry]])));
  return objects.map((desired) => {
    const { ref, object } = desired;
    const entry = present.get(keyOf(ref));
    if (!entry || entry.uid === "" || entry.ownership === "foreign") return { ...desired, entry, keepsUid: false };
    const changes = (): boolean =>
      !isSynced(entry) ||
      hasUnknownOverride(desired) ||
      !declaresSame(entry.document, object, ref, options.ignoreFields);
    return { ...desired, entry, keepsUid: !(mayBeRecreated(ref, entry, options.deletion) && changes()) };
  });
}

export function planInventory(
  objects: readonly PlannedObject[],
  before: readonly InventoryItem[],
): InventoryItem[] | Unknown {
  const items = inReadableOrder(objects, before).map(
    ({ ref, entry, keepsUid }): Pending<InventoryItem> => ({
      ...itemOf(ref, ""),
      // Only the cluster knows the scope of a new object's kind, and the context's namespace.
      namespace: entry && entry.uid !== "" ? ref.namespace : new Unknown(),
      uid: keepsUid && entry ? entry.uid : new Unknown(),
    }),
  );
  return items.some(({ uid }) => uid instanceof Unknown) ? new Unknown(items) : (items as InventoryItem[]);
}

/** The identities of the objects that a planned `inventory` shows as staying. Undefined if it is wholly unknown. */
export function identitiesIn(planned: InventoryItem[] | Unknown | null): Set<string> | undefined {
  const items = itemsOf(planned)?.filter(({ namespace }) => known(namespace) !== undefined) as
    | InventoryItem[]
    | undefined;
  return items && new Set(items.map(({ api_version: apiVersion, ...item }) => keyOf({ apiVersion, ...item })));
}

function itemsOf(planned: InventoryItem[] | Unknown | null): Pending<InventoryItem>[] | undefined {
  return ((planned instanceof Unknown ? planned.members() : planned) ?? undefined) as
    | Pending<InventoryItem>[]
    | undefined;
}

/** The planned `inventory` with its unknown values filled in, and the entries in its order. */
export function completeInventory(
  planned: InventoryItem[] | Unknown | null,
  entries: readonly InventoryEntry[],
): { inventory: InventoryItem[]; entries: InventoryEntry[] } | undefined {
  const items = itemsOf(planned);
  if (!items) return undefined;
  const nameOf = ({ api_version, kind, name }: Pending<InventoryItem>): string => `${api_version} ${kind} ${name}`;
  const namesakes = new Map<string, InventoryEntry[]>();
  for (const entry of entries) {
    const name = nameOf(itemOf(entry.ref, ""));
    namesakes.set(name, [...(namesakes.get(name) ?? []), entry]);
  }
  const take = (item: Pending<InventoryItem>, fits: (entry: InventoryEntry) => boolean): InventoryEntry | undefined => {
    const candidates = namesakes.get(nameOf(item)) ?? [];
    return candidates.some(fits) ? candidates.splice(candidates.findIndex(fits), 1)[0] : undefined;
  };
  const placed = items.map((item) => take(item, ({ ref }) => ref.namespace === item.namespace));
  const matched = items.map((item, index) => placed[index] ?? take(item, () => true));
  const inventory = items.map((item, index) => ({
    ...(item as InventoryItem),
    namespace: known(item.namespace) ?? matched[index]?.ref.namespace ?? "",
    uid: known(item.uid) ?? matched[index]?.uid ?? "",
  }));
  return { inventory, entries: [...matched.filter((entry) => entry !== undefined), ...[...namesakes.values()].flat()] };
}

/** The order of the documents, unless that would move many items. Then they stay, and new or last ones fill the gaps. */
function inReadableOrder(
  objects: readonly PlannedObject[],
  before: readonly InventoryItem[],
): readonly PlannedObject[] {
  const unplaced = new Map(objects.map((object) => [keyOf(object.ref), object]));
  const places = before.map(({ api_version: apiVersion, ...item }) => {
    const object = unplaced.get(keyOf({ apiVersion, ...item }));
    if (object) unplaced.delete(keyOf(object.ref));
    return object;
  });
  const displaced = places.filter((object, index) => object && object !== objects[index]);
  const hasSameObjects = unplaced.size === 0 && places.length === objects.length;
  // A new order alone is no change, and Terraform's second plan may then return the prior state. So the order stays,
  // unless a failed apply has left work, which is a change in both plans.
  const mayStay = hasSameObjects && !objects.some(({ entry }) => entry && unfinishedWorkOf(entry));
  if (displaced.length <= MOST_DISPLACED && !mayStay) return objects;

  const fillers = [...unplaced.values(), ...places.splice(objects.length).filter((object) => object !== undefined)];
  return [...places.flatMap((object) => object ?? fillers.shift() ?? []), ...fillers];
}
