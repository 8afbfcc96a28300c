import { isAmong } from "../changeset/desired.ts";
import { marksWithHolds, markWrites } from "../changeset/marks.ts";
import { hasCause, unlessGone } from "../cluster/error.ts";
import { type KubeObject, type Ref, refOf } from "../kube/object/identity.ts";
import { type Hold, type Marks, marksOf } from "../kube/object/marks.ts";
import type { ClusterContext } from "./context.ts";
import type { Operation } from "./operation.ts";

/** One attempt to give an object exactly these marks. Returns it, unless it is gone. */
export async function mark(operation: Operation, live: KubeObject, marks: Marks): Promise<KubeObject | undefined> {
  const [write] = markWrites(live, marks);
  return write ? operation.write(write).catch(unlessGone) : live;
}

/** Changes this resource's hold on those of some objects that it holds. */
export async function changeHolds(operation: Operation, refs: readonly Ref[], change: Hold): Promise<void> {
  const { owner } = operation.options;
  await markEach(operation, refs, (live) => {
    const hold = marksOf(live).holders?.[owner];
    return hold ? { [owner]: { ...hold, ...change } } : {};
  });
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

async function markEach(
  operation: Operation,
  refs: readonly Ref[],
  holdsFor: (live: KubeObject) => Record<string, Hold | undefined>,
): Promise<void> {
  await operation.attemptEach(
    refs.map((ref) => ({ ref })),
    "marking",
    async ({ ref }) => {
      const live = await operation.read(ref);
      if (live) await mark(operation, live, marksWithHolds(live, holdsFor(live)));
    },
  );
}
