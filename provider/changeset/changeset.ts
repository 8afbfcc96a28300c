import { parentRefOf } from "../inventory/application.ts";
import { keyOf, type Ref } from "../kube/object/identity.ts";
import { inWaves } from "../kube/object/order.ts";
import { scaledBy } from "./autoscaling.ts";
import type { DesiredObject, PriorState } from "./desired.ts";
import type { ApplyOptions } from "./options.ts";
import { type Departure, decideRemovals, type RemovalChange } from "./removals.ts";
import { decideWrite, intentFor, type WriteChange } from "./writes.ts";

/** What an apply does to each object. Every write comes before the first removal. */
export interface Changeset {
  /** One for each declared object, in the order in which they are sent. */
  writes: WriteChange[];
  /** One for each entry that is no longer declared. */
  removals: RemovalChange[];
}

/**
 * Decides what happens to each object by what the inventory last knew of it. As the engine reads objects and tries
 * writes, it asks `decideWrite` and `decidePrunes` again.
 */
export function computeChangeset(
  desired: readonly DesiredObject[],
  prior: PriorState,
  options: ApplyOptions,
): Changeset {
  const entries = new Map(prior.entries.map((entry) => [keyOf(entry.ref), entry]));
  const scaled = scaledBy(desired);
  const writes = inWaves(desired).flatMap((wave, phase) =>
    wave.map((object) => {
      const key = keyOf(object.ref);
      const known = { entry: entries.get(key), phase, hasDeclaredAutoscaler: scaled.has(key) };
      return decideWrite(intentFor(object, known, prior.options, options), undefined, options);
    }),
  );
  for (const { ref } of desired) entries.delete(keyOf(ref));
  const departures = [...entries.values()].map((entry) => ({ entry }));
  return { writes, removals: decidePrunes(departures, desired, options) };
}

/** The removals of an update. Before they are carried out, they must pass `requirePruneConsent`. */
export function decidePrunes(
  departures: readonly Departure[],
  declared: readonly { ref: Ref }[],
  options: ApplyOptions,
): RemovalChange[] {
  const remaining = [...declared.map(({ ref }) => ref), ...(options.app ? [parentRefOf(options.app)] : [])];
  return decideRemovals(departures, remaining, options, "update");
}

/** Groups changes by phase. Each phase must be complete before the next starts. */
export function inPhases<T extends { phase: number }>(changes: readonly T[]): T[][] {
  const phases: T[][] = [];
  for (const change of changes) {
    phases[change.phase] ??= [];
    phases[change.phase]?.push(change);
  }
  return phases.filter(Boolean);
}
