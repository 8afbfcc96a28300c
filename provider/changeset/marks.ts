import type { Write } from "../cluster/cluster.ts";
import { appIdOf } from "../inventory/application.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { countsAsAdopted, otherHoldersOf, wasAdopted } from "../inventory/ownership.ts";
import { type KubeObject, type Ref, refOf } from "../kube/object/identity.ts";
import { type Hold, holdersOf, type Marks, markChanges, marksOf } from "../kube/object/marks.ts";
import type { ApplyOptions } from "./options.ts";

/** The marks that an object bears once this resource has written it. */
export function marksFor(
  entry: InventoryEntry | undefined,
  live: KubeObject | undefined,
  options: ApplyOptions,
  confirmedOn?: Ref,
): Marks {
  const { owner, release } = options;
  const app = options.app && appIdOf(options.app);
  const { holders: found = {} } = marksOf(live);
  const known = live ? otherHoldersOf(entry, live, options) : (entry?.sharedWith ?? []);
  const others = options.takeOwnership ? [] : known.filter((id) => !isSucceededBy(options, live, id));
  const unconfirmed = others.filter((id) => found[id]?.confirmedOn);
  const earlier = found[owner]?.isAbandoned ? undefined : found[owner];
  const own = earlier ?? { confirmedOn, after: unconfirmed.length > 0 ? unconfirmed : undefined };
  const holders = {
    ...Object.fromEntries(others.map((id) => [id, found[id] ?? {}])),
    [owner]: { ...own, release, isMember: app !== undefined, isGuest: undefined },
  };
  const wasApplyOnly = entry?.origin.type === "imported" && countsAsAdopted(entry.origin);
  return { holders, adopted: live ? wasAdopted(entry, live, options) : wasApplyOnly, app };
}

/** The marks of a CRD that this resource leaves as it is. One that no resource holds gets none. */
export function marksOfGuest(live: KubeObject, { owner, release }: ApplyOptions): Marks {
  return marksWithHolds(live, holdersOf(live).length > 0 ? { [owner]: { release, isGuest: true } } : {});
}

/** Whether this resource takes another holder's place: a release has one holder, and so has an application. */
export function isSucceededBy({ release, app }: ApplyOptions, live: KubeObject | undefined, id: string): boolean {
  const marks = marksOf(live);
  const hold = marks.holders?.[id] ?? {};
  const isSibling = app !== undefined && marks.app === appIdOf(app) && hold.isMember;
  return Boolean(hold.isAbandoned || isSibling || (release !== undefined && hold.release === release));
}

/** The marks that stay when this resource leaves an object to its other holders. */
export function marksWithout(live: KubeObject, options: ApplyOptions, entry?: InventoryEntry): Marks {
  const { app } = marksOf(live);
  return {
    ...marksWithHolds(live, { [options.owner]: undefined }),
    // If the mark has been stripped, a holder that has joined since has no other way to know.
    adopted: wasAdopted(entry, live, options),
    app: options.app && app === appIdOf(options.app) ? undefined : app,
  };
}

/** An object's marks with some holds changed. Undefined ends one. */
export function marksWithHolds(live: KubeObject, holds: Record<string, Hold | undefined>): Marks {
  const marks = marksOf(live);
  const all = Object.entries({ ...marks.holders, ...holds });
  return { ...marks, holders: Object.fromEntries(all.flatMap(([id, hold]) => (hold ? [[id, hold]] : []))) };
}

/** The write that gives an object exactly these marks, if it takes one. */
export function markWrites(live: KubeObject, marks: Marks): Write[] {
  const changes = markChanges(live, marks);
  return changes ? [{ verb: "mark", ref: refOf(live), ...changes }] : [];
}
