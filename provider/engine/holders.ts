import { isAmong } from "../changeset/desired.ts";
import { marksWithHolds, markWrites } from "../changeset/marks.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { type Cause, hasCause, unlessGone } from "../cluster/error.ts";
import { entryOfExisting, type InventoryEntry, inState } from "../inventory/entry.ts";
import { type Holder, observe } from "../inventory/ownership.ts";
import { type KubeObject, type Ref, refOf, stubOf } from "../kube/object/identity.ts";
import { type Hold, holdersOf, type Marks, marksOf } from "../kube/object/marks.ts";
import type { ClusterContext } from "./context.ts";
import { forEachObject } from "./failures.ts";
import type { Operation } from "./operation.ts";

/** Rights, a policy or a webhook may allow an object's create and refuse its marks, even one that the content brings. */
const REFUSALS: readonly Cause[] = ["forbidden", "denied", "invalid", "webhook down"];

/** One attempt to give an object exactly these marks. Returns it, unless it is gone. */
export async function mark(operation: Operation, live: KubeObject, marks: Marks): Promise<KubeObject | undefined> {
  const [write] = markWrites(live, marks);
  return write ? operation.write(write).catch(unlessGone) : live;
}

/** If the anchor refuses the mark, the other objects say for themselves that the create has ended. */
export async function confirmCreate(operation: Operation, anchor: Ref, others: readonly Ref[]): Promise<void> {
  const confirmed = withOwnHold(operation.options.owner, { confirmedOn: undefined });
  const refused = await markEach(operation, [anchor], confirmed, REFUSALS);
  if (refused.length > 0) await markEach(operation, others, confirmed, REFUSALS);
}

export async function abandon(operation: Operation, refs: readonly Ref[]): Promise<void> {
  await markEach(operation, refs, withOwnHold(operation.options.owner, { isAbandoned: true }));
}

/** An object that refuses the mark must not stop the update, which does not depend on it. */
export async function announce(operation: Operation, refs: readonly Ref[], added: Ref[] | undefined): Promise<void> {
  const { context, options } = operation;
  // The plan's read of the object is outdated from here on.
  for (const ref of refs) context.run.claimOf(options.owner)?.takeObservation(ref);
  await markEach(operation, refs, withOwnHold(options.owner, { added }), REFUSALS);
}

/** Entries for those of the announced objects that an update has added before it died. They go unless they are declared. */
export async function entriesOfAdded(
  cluster: Cluster,
  refs: readonly Ref[],
  holder: Holder,
): Promise<InventoryEntry[]> {
  const entries = await forEachObject(
    refs.map((ref) => ({ ref })),
    "refresh failed",
    async ({ ref }) => {
      const live = await cluster.get(ref).catch((error) => {
        if (!hasCause(error, "forbidden")) throw error;
      });
      if (!live || !holdersOf(live).includes(holder.owner)) return [];
      const entry = { ...entryOfExisting(stubOf(refOf(live)), { type: "unknown" }), document: undefined };
      return [observe(inState(entry, "unpruned"), live, holder)];
    },
  );
  return entries.flat();
}

/** Takes the marks of creates that have died off all of a resource's objects. */
export async function dropHolders(operation: Operation, ids: readonly string[]): Promise<void> {
  const refs = operation.inventory.entries.map(({ ref }) => ref);
  const ended = (some: readonly string[]): Record<string, undefined> =>
    Object.fromEntries(some.map((id) => [id, undefined]));
  // The mark on the object to confirm on goes last: only it shows that the others are dead.
  const anchors = new Set<KubeObject>();
  await markEach(operation, refs, (live) => {
    const { holders = {} } = marksOf(live);
    const isElsewhere = (id: string): boolean => !isAmong([holders[id]?.confirmedOn ?? []].flat())(refOf(live));
    if (!ids.every(isElsewhere)) anchors.add(live);
    return ended(ids.filter(isElsewhere));
  });
  await markEach(operation, [...anchors].map(refOf), () => ended(ids));
}

/**
 * The holders of an object whose create was under way when this resource joined it, and has never been confirmed. Any
 * doubt, such as a missing or unreadable object to confirm on, counts for the holder.
 */
export async function deadHoldersOf(
  { cluster, run }: ClusterContext,
  live: KubeObject,
  owner: string,
): Promise<string[]> {
  const { holders = {} } = marksOf(live);
  const verdicts = (holders[owner]?.after ?? []).map(async (id) => {
    const ref = holders[id]?.confirmedOn;
    if (ref === undefined || run.claimOf(id)) return [];
    const anchor = await cluster.get(ref, { view: "metadata" }).catch((error) => {
      if (!hasCause(error, "forbidden")) throw error;
    });
    return marksOf(anchor || undefined).holders?.[id]?.confirmedOn ? id : [];
  });
  return (await Promise.all(verdicts)).flat();
}

type HoldsFor = (live: KubeObject) => Record<string, Hold | undefined>;

function withOwnHold(owner: string, change: Hold): HoldsFor {
  return (live) => {
    const hold = marksOf(live).holders?.[owner];
    return hold ? { [owner]: { ...hold, ...change } } : {};
  };
}

/** Returns the objects whose write failed for one of the `tolerated` causes. */
async function markEach(
  operation: Operation,
  refs: readonly Ref[],
  holdsFor: HoldsFor,
  tolerated: readonly Cause[] = [],
): Promise<Ref[]> {
  const refused: Ref[] = [];
  await operation.attemptEach(
    refs.map((ref) => ({ ref })),
    "marking",
    async ({ ref }) => {
      const live = await operation.read(ref);
      if (!live) return;
      await mark(operation, live, marksWithHolds(live, holdsFor(live))).catch((error) => {
        if (!hasCause(error, ...tolerated)) throw error;
        refused.push(ref);
      });
    },
  );
  return refused;
}
