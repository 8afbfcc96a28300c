import { setMaxListeners } from "node:events";
import { hasCause } from "../kubectl/failure.ts";
import { keyOf } from "../manifest/identity.ts";
import { inWaves } from "../manifest/order.ts";
import { recordMembers } from "./app.ts";
import { decidePrunes } from "./fate.ts";
import { makeRoom } from "./make-room.ts";
import { checkFor, noteReadiness, waitForDependencies, waitUntilEstablished, waitUntilReady } from "./ready.ts";
import { removeObjects } from "./remove.ts";
import { forEachObject } from "./report.ts";
import { retrying, unlessAborted } from "./retry.ts";
import type { Run } from "./run.ts";
import { type Change, type Pairing, pair, remainingOf, type Target } from "./targets.ts";
import { isHeld, sighted } from "./tracked.ts";
import { writeObject } from "./write.ts";

const LAST_LOOK_MS = 3000;

/** Writes in waves, waits, then prunes. Whether or not it throws, `run.records` says what exists. */
export async function converge(run: Run, change: Change): Promise<void> {
  const pairing = await run.retry(() => unlessAborted(run.signal, pair(run.cluster, run.policy, change)));
  const { targets, departing } = pairing;
  const waves = inWaves(targets);
  // Refuse before anything is written.
  decidePrunes(departing, remainingOf(pairing, run.policy), run.policy);
  noteWorkAhead(run, targets, change);

  try {
    const { app } = run.policy;
    const appWave = waves.findIndex((wave) => wave.some(({ ref }) => keyOf(ref) === `namespace/${app?.namespace}`)) + 1;
    for (const [index, wave] of waves.entries()) {
      if (app && index === appWave) await recordMembers(run, app, targets);
      const changing = wave.filter(({ needsWrite }) => needsWrite);
      await waitForDependencies(run, changing, targets);
      await writeWave(run, changing, pairing);
      await waitUntilEstablished(run, changing);
    }
    await waitUntilReady(run, targets);
  } catch (error) {
    await settleDoubts(run);
    throw error;
  }
  const left = departing.filter(({ ref }) => run.recordOf(ref));
  await removeObjects(run, left, remainingOf(pairing, run.policy), true);
}

/** What a failure must leave for the next plan to show, even though the documents are the same. */
function noteWorkAhead(run: Run, targets: readonly Target[], change: Change): void {
  for (const target of targets) {
    const { prior, needsWrite, key, shown, object, ref } = target;
    if (prior === undefined) continue;
    if (!needsWrite) {
      const pending = change.hasNewWaitRule(ref) && checkFor(run, target) ? "not ready" : undefined;
      run.track({ ...prior, key, ref, shown, document: object, pending });
    } else if ((change.rewritesAll || prior.document === undefined) && !prior.expires) {
      run.track({ ...prior, pending: prior.pending ?? "not written" });
    }
  }
}

async function writeWave(run: Run, wave: readonly Target[], pairing: Pairing): Promise<void> {
  // When one object fails for good the others stop retrying, but writes that are under way finish.
  const giveUp = new AbortController();
  const patience = AbortSignal.any([run.signal, giveUp.signal]);
  setMaxListeners(0, patience);

  async function attempt(target: Target): Promise<void> {
    try {
      target.written = await writeObject(run, target);
      noteReadiness(run, target, checkFor(run, target))(target.written);
    } catch (error) {
      if (hasCause(error, "allocated")) await makeRoom(run, pairing, target);
      throw error;
    }
  }

  const step = (): string => run.describeEnd("apply");
  await forEachObject(wave, step, (target) =>
    retrying(patience, () => attempt(target)).catch((error) => {
      giveUp.abort();
      throw error;
    }),
  );
}

/** After a failure, looks once more at objects whose write may or may not have happened. */
async function settleDoubts(run: Run): Promise<void> {
  const signal = AbortSignal.timeout(LAST_LOOK_MS);
  const { owner } = run.policy;
  const doubtful = run.records.filter(({ pending }) => pending === "not written");
  await Promise.allSettled(
    doubtful.map(async (record) => {
      const live = await unlessAborted(signal, run.cluster.reader.read(record.ref));
      const exists = live !== undefined && (record.uid !== "" || isHeld(record, live, owner));
      // One that does not is still remembered, in case the write lands late.
      run.track(exists ? sighted(record, live, owner) : { ...record, absent: true });
    }),
  );
}
