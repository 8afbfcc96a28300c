import { setMaxListeners } from "node:events";
import { type Changeset, computeChangeset, decidePrunes, inPhases } from "../changeset/changeset.ts";
import { requirePruneConsent } from "../changeset/consent.ts";
import type { DesiredObject, DesiredState, PriorState } from "../changeset/desired.ts";
import { isInTheWayOf } from "../changeset/removals.ts";
import type { WriteChange } from "../changeset/writes.ts";
import { hasCause } from "../cluster/error.ts";
import { inState, unfinishedWorkOf } from "../inventory/entry.ts";
import { isOwned, observe } from "../inventory/ownership.ts";
import { keyOf } from "../kube/object/identity.ts";
import { isKind } from "../kube/object/kinds.ts";
import { recordMembers, settleApplications } from "./application.ts";
import type { Applied } from "./applied.ts";
import { Cancellation } from "./cancellation.ts";
import { forEachObject } from "./failures.ts";
import type { Operation } from "./operation.ts";
import { removeObjects } from "./remove.ts";
import { resolveIn } from "./resolve.ts";
import { Restarts } from "./restart.ts";
import { retrying } from "./retry.ts";
import { checkFor, recordWritten, waitForDependencies, waitUntilEstablished, waitUntilReady } from "./wait/ready.ts";
import { writeObject } from "./write.ts";

const LAST_LOOK_MS = 3000;

/** Carries the changeset out: writes in phases, waits, then prunes. */
export async function apply(operation: Operation, desired: DesiredState, prior: PriorState): Promise<void> {
  const { changeset, applied } = await writeAll(operation, desired, prior, "prune");
  operation.context.run.claimOf(desired.options.owner)?.settle("written");
  await waitUntilReady(operation, applied);
  const departing = changeset.removals.flatMap(({ ref }) => operation.inventory.get(ref) ?? []);
  await removeObjects(operation, departing, (departures) =>
    requirePruneConsent(decidePrunes(departures, applied, desired.options), desired.options.deletion),
  );
  await settleApplications(operation, prior.options.app);
}

/** Writes some of a resource's objects before the rest is known, and waits for nothing but CRDs. */
export async function applyAhead(operation: Operation, part: DesiredState, prior: PriorState): Promise<void> {
  await writeAll(operation, part, prior, "leave");
}

async function writeAll(
  operation: Operation,
  desired: DesiredState,
  before: PriorState,
  undeclared: "prune" | "leave",
): Promise<{ changeset: Changeset; applied: Applied[] }> {
  const { cluster, inventory } = operation;
  operation.options = desired.options;
  const prior = { ...before, entries: inventory.entries };
  const objects = await operation.retry(() => operation.race(resolveIn(cluster, desired, prior)));
  return writeObjects(operation, objects, prior, undeclared);
}

/** With "leave", the objects are only a part of the resource, and wait for no dependency outside that part. */
export async function writeObjects(
  operation: Operation,
  objects: readonly DesiredObject[],
  prior: PriorState,
  undeclared: "prune" | "leave",
): Promise<{ changeset: Changeset; applied: Applied[] }> {
  const { inventory, options } = operation;
  const entries = undeclared === "prune" ? prior.entries : objects.flatMap(({ ref }) => inventory.get(ref) ?? []);
  const changeset = computeChangeset(objects, { ...prior, entries }, options);
  requirePruneConsent(changeset.removals, options.deletion);
  for (const change of changeset.writes) recordWorkAhead(operation, change);
  try {
    return { changeset, applied: await writeInPhases(operation, changeset, undeclared === "prune") };
  } catch (error) {
    await checkUnconfirmedWrites(operation);
    throw error;
  }
}

/** What a failure must leave for the next plan to show, even though the documents are the same. */
function recordWorkAhead(operation: Operation, change: WriteChange): void {
  const { entry, key, ref, shown, object } = change;
  if (entry === undefined) return;
  if (change.due === undefined) {
    const state = change.isWaitChanged && checkFor(operation, change) ? "unready" : "synced";
    operation.inventory.put(inState({ ...entry, key, ref, shown, document: object }, state));
  } else if ((change.areOptionsChanged || entry.document === undefined) && !entry.traits.expires) {
    if (entry.status.state !== "missing")
      operation.inventory.put(inState(entry, unfinishedWorkOf(entry) ?? "unwritten"));
  }
}

async function writeInPhases(operation: Operation, changeset: Changeset, isWhole: boolean): Promise<Applied[]> {
  const { app } = operation.options;
  const applied = new Map<string, Applied>(changeset.writes.map((change) => [change.key, change]));
  // The parent ConfigMap comes as early as its namespace allows.
  const namespace = changeset.writes.find(({ ref }) => keyOf(ref) === `namespace/${app?.namespace}`);
  const phases = inPhases(changeset.writes);
  if (app && !namespace && phases.length > 0) await recordMembers(operation, app, changeset.writes);
  const restarts = await Restarts.prepare(operation, changeset.writes);
  try {
    for (const phase of phases) {
      const due = phase.filter((change) => change.due !== undefined);
      await waitForDependencies(operation, [...due, ...restarts.workloadsAfter(phase)], [...applied.values()], isWhole);
      restarts.begin(phase);
      const written = await writePhase(operation, due, changeset);
      for (const one of written) applied.set(one.key, one);
      await restarts.carryOut(phase, applied);
      await waitUntilEstablished(operation, written);
      if (app && namespace && phase.includes(namespace)) await recordMembers(operation, app, changeset.writes);
    }
  } finally {
    restarts.recordDebts();
  }
  return [...applied.values()];
}

function writePhase(operation: Operation, phase: readonly WriteChange[], changeset: Changeset): Promise<Applied[]> {
  // When one object fails for good the others stop retrying, but writes that are under way finish.
  const giveUp = new AbortController();
  const patience = AbortSignal.any([operation.signal, giveUp.signal]);
  setMaxListeners(0, patience);

  async function attempt(change: WriteChange): Promise<Applied> {
    try {
      const applied = await writeObject(operation, change);
      recordWritten(operation, applied);
      return applied;
    } catch (error) {
      if (hasCause(error, "allocated")) await makeRoomFor(operation, change, changeset);
      throw error;
    }
  }

  const outcomes: Promise<unknown>[] = [];
  async function persist(change: WriteChange, position: number): Promise<Applied> {
    const write = (): Promise<Applied> => retrying(patience, () => attempt(change));
    try {
      return await write().catch(async (error) => {
        // kubectl would have sent the earlier documents first, and a webhook or a policy may ask for one of them.
        if (position === 0 || !hasCause(error, "denied", "invalid")) throw error;
        await Promise.allSettled(outcomes.slice(0, position));
        if (patience.aborted) throw error;
        return write();
      });
    } catch (error) {
      giveUp.abort();
      throw error;
    }
  }

  return forEachObject(
    phase,
    () => operation.describeEnd("apply"),
    (change) => {
      const outcome = persist(change, outcomes.length);
      outcomes.push(outcome);
      return outcome;
    },
  );
}

/** Prunes, ahead of their turn, the departing Services that hold a port or an address which an object asks for. */
async function makeRoomFor(operation: Operation, { object }: WriteChange, { removals }: Changeset): Promise<void> {
  const services = removals.flatMap(({ ref }) => (isKind(ref, "service") && operation.inventory.get(ref)) || []);
  const lives = await Promise.all(services.map(({ ref }) => operation.read(ref)));
  const inTheWay = services.filter((_, index) => isInTheWayOf(object, lives[index]));
  await removeObjects(operation, inTheWay, (departures) => decidePrunes(departures, [], operation.options));
}

/** After a failure, looks once more at objects whose write may or may not have happened. */
async function checkUnconfirmedWrites({ cluster, inventory, options: { owner } }: Operation): Promise<void> {
  const lastLook = new Cancellation(AbortSignal.timeout(LAST_LOOK_MS));
  const unconfirmed = inventory.entries.filter(({ status }) => status.state === "unwritten");
  await Promise.allSettled(
    unconfirmed.map(async (entry) => {
      const live = await lastLook.race(cluster.get(entry.ref));
      const exists = live !== undefined && (entry.uid !== "" || isOwned(entry, live, owner));
      // One that does not exist keeps its entry, in case the write lands late.
      inventory.put(exists ? observe(entry, live, owner) : inState(entry, "missing"));
    }),
  );
}
