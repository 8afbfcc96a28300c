import { parentRefOf } from "../applyset/parent.ts";
import { keyOf, type Ref } from "../manifest/identity.ts";
import { inWaves } from "../manifest/order.ts";
import { requirePruneConsent } from "./consent.ts";
import type { DesiredObject, PriorState } from "./desired.ts";
import type { ApplyOptions } from "./options.ts";
import { type Departure, decideRemovals, type RemovalChange } from "./removals.ts";
import { decideWrite, intentFor, type Observation, type WriteChange } from "./writes.ts";

/** What an apply does to each object. Every write comes before the first removal. */
export interface Changeset {
  /** One for each declared object, in the order in which they are sent. */
  writes: WriteChange[];
  /** One for each entry that is no longer declared. */
  removals: RemovalChange[];
}

/**
 * Decides what happens to each object, and throws if something is not allowed. For an object that has not been read,
 * the inventory's last knowledge stands in. The engine asks again, by the same rules, as it learns more.
 */
export function computeChangeset(
  desired: readonly DesiredObject[],
  prior: PriorState,
  options: ApplyOptions,
  observations: ReadonlyMap<string, Observation> = new Map(),
): Changeset {
  const entries = new Map(prior.entries.map((entry) => [keyOf(entry.ref), entry]));
  const writes = inWaves(desired).flatMap((wave, phase) =>
    wave.map((object) => {
      const intent = intentFor(object, entries.get(keyOf(object.ref)), phase, prior.options, options);
      return decideWrite(intent, observations.get(keyOf(object.ref)), options);
    }),
  );
  for (const { ref } of desired) entries.delete(keyOf(ref));
  const departures = [...entries].map(([key, entry]): Departure => ({ entry, observation: observations.get(key) }));
  return { writes, removals: decidePrunes(departures, desired, options) };
}

/** The removals of an update. Terraform shows that as "0 to destroy", so it deletes stored data only with consent. */
export function decidePrunes(
  departures: readonly Departure[],
  declared: readonly { ref: Ref }[],
  options: ApplyOptions,
): RemovalChange[] {
  const remaining = [...declared.map(({ ref }) => ref), ...(options.app ? [parentRefOf(options.app)] : [])];
  const removals = decideRemovals(departures, remaining, options);
  requirePruneConsent(removals, options.deletion);
  return removals;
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
