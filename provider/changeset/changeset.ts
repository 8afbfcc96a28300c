import type { InventoryEntry } from "../inventory/entry.ts";
import { keyOf, type Ref } from "../kube/object/identity.ts";
import { isBuiltIn } from "../kube/object/kinds.ts";
import { inWaves } from "../kube/object/order.ts";
import { checkReady } from "../kube/status/wait-for.ts";
import { scaledBy } from "./autoscaling.ts";
import { type DesiredObject, type Goal, isAmong, type PriorState } from "./desired.ts";
import { type ApplyOptions, waitRuleFor } from "./options.ts";
import { planRemovals, type RemovalChange } from "./removals.ts";
import { type Step, stepsOfApply, stepsOfDestroy, stepsOfFailure } from "./steps.ts";
import { decideWrite, intentFor, type WriteChange } from "./writes.ts";

/** All that an apply or a destroy does. A plan prints it, and the engine carries it out. */
export interface Changeset {
  goal: Goal;
  /** One for each declared object, in the order in which they are sent. */
  writes: WriteChange[];
  /** One for each entry that is no longer declared. */
  removals: RemovalChange[];
  steps: Step[];
  /** What follows if a step fails. */
  stepsAfterFailure: Step[];
}

/** Decides by what the inventory last knew of each object. As the engine reads objects, it asks the same rules again. */
export function computeChangeset(desired: readonly DesiredObject[], prior: PriorState, goal: Goal): Changeset {
  const { options, staying = [] } = goal;
  const entries = new Map(prior.entries.map((entry) => [keyOf(entry.ref), entry]));
  const scaled = scaledBy(desired);
  const waves = inWaves(desired);
  const confirmedOn = needsConfirmation(desired, prior, options) ? waves[0]?.[0]?.ref : undefined;
  const writes = waves.flatMap((wave, phase) =>
    wave.map((object) => {
      const key = keyOf(object.ref);
      const entry = entries.get(key);
      const isUnplanned = entry === undefined && prior.shownKeys?.has(object.key) === false;
      const known = { entry, phase, confirmedOn, isUnplanned, hasDeclaredAutoscaler: scaled.has(key) };
      return decideWrite(intentFor(object, known, prior.options, options), undefined, options);
    }),
  );

  const declared = [...desired.map(({ ref }) => ref), ...staying];
  for (const ref of declared) entries.delete(keyOf(ref));
  const removals = planRemovals([...entries.values()], declared, options, "update", prior.shownAsStaying);
  const steps = stepsOfApply({ writes, removals }, goal, prior);
  return { goal, writes, removals, steps, stepsAfterFailure: stepsOfFailure(writes, goal) };
}

/** `successor` is what the retry of a failed create declares. Its delete must lose none of that. */
export function computeDestroy(
  entries: readonly InventoryEntry[],
  goal: Goal,
  successor: readonly Ref[] | "unknown" = [],
): Changeset & { spared: InventoryEntry[] } {
  const isSpared = successor === "unknown" ? (): boolean => true : isAmong(successor);
  const spared = entries.filter(({ ref }) => isSpared(ref));
  const refs = spared.map(({ ref }) => ref);
  const remaining = [...(successor === "unknown" ? [] : successor), ...refs];
  const departing = entries.filter(({ ref }) => !isSpared(ref));
  const removals = planRemovals(departing, remaining, goal.options, "destroy");
  const steps = stepsOfDestroy(removals, { spared: refs, remaining }, goal);
  return { goal, writes: [], removals, steps, stepsAfterFailure: [], spared };
}

/**
 * A create that dies is in no state, and its marks must not keep objects alive. The next run knows a release or an
 * application by its name. Any other create of more than one step holds its objects provisionally.
 */
function needsConfirmation(desired: readonly DesiredObject[], prior: PriorState, options: ApplyOptions): boolean {
  const isAwaited = ({ ref, object }: DesiredObject): boolean =>
    waitRuleFor(options, ref) !== undefined ||
    (options.wait && (!isBuiltIn(ref) || checkReady(object).state !== "ready"));
  return prior.isNew && !options.release && !options.app && (desired.length > 1 || desired.some(isAwaited));
}
