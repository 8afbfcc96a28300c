import { Inventory, type InventoryEntry, inState, isMissing, unfinishedWorkOf } from "../inventory/entry.ts";
import { anySelects, type Selector } from "../kube/fields/selector.ts";
import { groupKindOf, type KubeObject, keyOf, type Ref } from "../kube/object/identity.ts";
import { at, listAt, textAt } from "../kube/object/json.ts";
import { isBuiltIn, isKind, JOB } from "../kube/object/kinds.ts";
import { contentsOf } from "./consent.ts";
import { type DesiredObject, declaresSame, isAmong } from "./desired.ts";
import type { ApplyOptions } from "./options.ts";

/** How a failed update is undone. */
export interface Rollback {
  /** The previous objects that are applied again, whether or not the update has touched them. */
  desired: DesiredObject[];
  /** Those of them that it has touched. */
  restored: DesiredObject[];
  /** What the update has created, and what goes again. */
  departing: InventoryEntry[];
  /** What stays as the update has left it. */
  left: { ref: Ref; reason: string }[];
  /** The update's options, but nothing that may hold data is recreated. */
  options: ApplyOptions;
}

/** An object that the update has touched. */
interface Facts {
  ref: Ref;
  /** Undefined if the update has added it. */
  before: InventoryEntry | undefined;
  /** Undefined if the update has pruned it. */
  now: InventoryEntry | undefined;
  wasTakenOver: boolean;
}

/** What is not undone. The first match is the reason. */
const LEFT: readonly [reason: string, applies: (facts: Facts) => unknown][] = [
  // A CRD's earlier schema prunes the newer fields from its objects, and a claim cannot shrink.
  ["it holds stored data", ({ ref }) => contentsOf(ref)],
  ["it may hold stored data", ({ ref, before, now }) => !before && mayHoldData(ref, now?.document)],
  ["it was there before, and what it held then is not known", ({ wasTakenOver }) => wasTakenOver],
  ["its previous document was not stored", ({ before }) => before && !before.document],
  ["the previous Job would run a second time", ({ ref, before }) => before && isKind(ref, JOB)],
  ["fewer replicas would delete claims", ({ before, now }) => deletesClaims(now?.document, before?.document)],
];

/** Compares the entries from before a failed update with those that it has left. `takenOver` holds identities. */
export function decideRollback(
  previous: readonly InventoryEntry[],
  current: readonly InventoryEntry[],
  takenOver: ReadonlySet<string>,
  options: ApplyOptions,
): Rollback {
  const present = new Inventory(current);
  // What an earlier try at this update has added, before it was killed or interrupted, counts as added by this one.
  const former = previous.filter((entry) => !isLeftByEarlierTry(entry) || !present.get(entry.ref)?.document);
  const earlier = new Inventory(former);
  const added = current.filter((entry) => !earlier.get(entry.ref) && !isMissing(entry));
  const rollback: Rollback = { desired: [], restored: [], departing: [], left: [], options };
  for (const entry of [...former, ...added]) {
    const { ref, key, shown, document } = entry;
    const facts = { ref, before: earlier.get(ref), now: present.get(ref), wasTakenOver: takenOver.has(keyOf(ref)) };
    const [reason] = LEFT.find(([, applies]) => applies(facts)) ?? [];
    if (reason) {
      if (isTouched(facts)) rollback.left.push({ ref, reason });
    } else if (facts.before && document) {
      const desired = {
        ref,
        key,
        shown,
        object: document,
        place: "The previous content",
        isFromCrds: entry.traits.isFromCrds,
      };
      rollback.desired.push(desired);
      if (isTouched(facts)) rollback.restored.push(desired);
    } else {
      rollback.departing.push(entry);
    }
  }
  const allowRecreate = rollback.desired
    .filter(({ ref, object }) => anySelects(options.deletion.allowRecreate, ref) && !mayHoldData(ref, object))
    .filter(({ ref }) => !mayHoldData(ref, present.get(ref)?.document))
    .map(({ ref, key }): Selector => ({ ...ref, text: key, kind: groupKindOf(ref) }));
  return { ...rollback, options: { ...options, deletion: { ...options.deletion, allowRecreate } } };
}

/** The entries of a rollback that was interrupted. They keep the previous documents, for the next one to go back to. */
export function postponed(
  { restored, departing }: Rollback,
  previous: readonly InventoryEntry[],
  current: Inventory,
): InventoryEntry[] {
  const isRestored = isAmong(restored.map(({ ref }) => ref));
  const reverted = previous
    .filter(({ ref }) => isRestored(ref))
    .map((before) => {
      const { ref, key, shown, document } = before;
      const now = current.get(ref);
      return now ? inState({ ...now, key, shown, document }, "unwritten") : inState(before, "missing");
    });
  return [...reverted, ...departing.map(leftForNextTry)];
}

/** The entries of objects that the update has failed to add. With their documents, the next rollback would make them. */
export function neverAdded(previous: readonly InventoryEntry[], current: readonly InventoryEntry[]): InventoryEntry[] {
  const wasThere = isAmong(previous.filter((entry) => !isLeftByEarlierTry(entry)).map(({ ref }) => ref));
  return current
    .filter((entry) => isMissing(entry) && !wasThere(entry.ref))
    .map((entry) => inState(leftForNextTry(entry), "missing"));
}

function leftForNextTry(entry: InventoryEntry): InventoryEntry {
  return inState({ ...entry, document: undefined }, "unpruned");
}

function isLeftByEarlierTry(entry: InventoryEntry): boolean {
  return unfinishedWorkOf(entry) === "unpruned" && !entry.document && !entry.helmDocument;
}

function isTouched({ ref, before, now }: Facts): boolean {
  if (!before || !now) return true;
  if (before.uid !== now.uid || (unfinishedWorkOf(now) && !unfinishedWorkOf(before))) return true;
  return now.document !== undefined && !declaresSame(before.document, now.document, ref, []);
}

/** An operator may delete a database with its custom resource, and a StatefulSet can be told to delete its claims. */
function mayHoldData(ref: Ref, document: KubeObject | undefined): boolean {
  return !isBuiltIn(ref) || (hasClaims(document) && retentionOf(document, "whenDeleted") === "Delete");
}

function deletesClaims(from: KubeObject | undefined, to: KubeObject | undefined): boolean {
  const replicasOf = (set: KubeObject | undefined): number => Number(at(set, "spec", "replicas") ?? 1);
  return hasClaims(from) && retentionOf(to, "whenScaled") === "Delete" && replicasOf(to) < replicasOf(from);
}

function hasClaims(document: KubeObject | undefined): boolean {
  return listAt(document, "spec", "volumeClaimTemplates").length > 0;
}

function retentionOf(document: KubeObject | undefined, when: string): string | undefined {
  return textAt(document, "spec", "persistentVolumeClaimRetentionPolicy", when);
}
