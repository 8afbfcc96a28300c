import { setMaxListeners } from "node:events";
import type { Changeset } from "../changeset/changeset.ts";
import { isInTheWayOf } from "../changeset/removals.ts";
import type { RemovalStep, Step } from "../changeset/steps.ts";
import { dueIfGone, type WriteChange } from "../changeset/writes.ts";
import { type ClusterError, hasCause } from "../cluster/error.ts";
import { inState, isMissing, unfinishedWorkOf } from "../inventory/entry.ts";
import { formatRef } from "../kube/object/identity.ts";
import type { Applied } from "./applied.ts";
import { forEachObject } from "./failures.ts";
import type { Operation } from "./operation.ts";
import { removeObjects } from "./remove.ts";
import { Restarts } from "./restart.ts";
import { retrying } from "./retry.ts";
import { checkFor, recordWritten, waitForDependencies, waitUntilEstablished, waitUntilReady } from "./wait/ready.ts";
import { writeObject } from "./write.ts";

/** The declared objects of one changeset, from the first write until they are ready. */
export class Writes {
  /** By key, each as it stands now. */
  private readonly changes: Map<string, WriteChange>;
  private readonly applied: Map<string, Applied>;
  private readonly isWhole: boolean;
  private restarts: Restarts | undefined;

  constructor(
    private readonly operation: Operation,
    { writes, goal }: Changeset,
  ) {
    this.changes = new Map(writes.map((change) => [change.key, change]));
    this.applied = new Map(this.changes);
    this.isWhole = goal.staying === undefined;
    for (const change of writes) this.recordWorkAhead(change);
  }

  async send(step: Extract<Step, { type: "write" }>): Promise<void> {
    const { operation, applied } = this;
    this.restarts ??= await Restarts.prepare(operation, [...this.changes.values()]);
    const phase = step.changes.map((change) => this.changes.get(change.key) ?? change);
    const due = phase.filter((change) => change.due !== undefined);
    const affected = [...due, ...this.restarts.workloadsAfter(phase)];
    // A part of a resource waits for no dependency outside it.
    await waitForDependencies(operation, affected, [...applied.values()], this.isWhole);
    this.restarts.begin(phase);
    const written = await writeSideBySide(operation, due, step.displaceable);
    for (const one of written) applied.set(one.key, one);
    await this.restarts.carryOut(phase, applied);
    await waitUntilEstablished(operation, written);
  }

  async reread(changes: readonly WriteChange[]): Promise<void> {
    const { operation } = this;
    await operation.attemptEach(changes, "read", async (change) => {
      this.changes.set(change.key, dueIfGone(change, await operation.read(change.ref)));
    });
  }

  waitUntilReady(): Promise<void> {
    const { context, options } = this.operation;
    if (this.isWhole) context.run.claimOf(options.owner)?.settle("written");
    return waitUntilReady(this.operation, [...this.applied.values()]);
  }

  /** Call after a failure. */
  recordDebts(): void {
    this.restarts?.recordDebts();
  }

  /** What a failure must leave for the next plan to show, even though the documents are the same. */
  private recordWorkAhead(change: WriteChange): void {
    const { operation } = this;
    const { entry, key, ref, shown, object, isFromCrds } = change;
    if (entry === undefined) return;
    if (change.due === undefined) {
      const state = change.isWaitChanged && checkFor(operation, change) ? "unready" : "synced";
      const traits = { ...entry.traits, isFromCrds };
      operation.inventory.put(inState({ ...entry, key, ref, shown, traits, document: object }, state));
    } else if ((change.areOptionsChanged || !entry.document) && !entry.traits.expires && !isMissing(entry)) {
      operation.inventory.put(inState(entry, unfinishedWorkOf(entry) ?? "unwritten"));
    }
  }
}

function writeSideBySide(
  operation: Operation,
  changes: readonly WriteChange[],
  displaceable: RemovalStep,
): Promise<Applied[]> {
  // When one object fails for good the others stop retrying, but writes that are under way finish.
  const giveUp = new AbortController();
  const patience = AbortSignal.any([operation.signal, giveUp.signal]);
  setMaxListeners(0, patience);

  // A create that dies can be told only by the mark on the object that it confirms on. So that one is tried first.
  let firstTry: Promise<unknown> | undefined;

  async function attempt(change: WriteChange): Promise<Applied> {
    try {
      if (firstTry) await firstTry;
      const writing = writeObject(operation, change);
      if (change.ref === change.confirmedOn) firstTry ??= writing.catch(() => {});
      const applied = await writing;
      recordWritten(operation, applied);
      return applied;
    } catch (error) {
      if (hasCause(error, "allocated")) await makeRoomFor(operation, change, displaceable);
      throw error;
    }
  }

  const outcomes: Promise<unknown>[] = [];
  async function persist(change: WriteChange, position: number): Promise<Applied> {
    const log = ({ detail }: ClusterError): void => operation.logProgress(`retrying ${formatRef(change.ref)}`, detail);
    const write = (): Promise<Applied> => retrying(patience, () => attempt(change), log);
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
    changes,
    () => operation.describeEnd("apply"),
    (change) => {
      const outcome = persist(change, outcomes.length);
      outcomes.push(outcome);
      return outcome;
    },
  );
}

async function makeRoomFor(operation: Operation, { object }: WriteChange, step: RemovalStep): Promise<void> {
  const lives = await Promise.all(step.changes.map(({ ref }) => operation.read(ref)));
  const changes = step.changes.filter((_, index) => isInTheWayOf(object, lives[index]));
  await removeObjects(operation, { ...step, changes });
}
