import { setImmediate as untilIdle } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { FAULTS } from "../../support/model/faults.ts";
import { MemoryCluster } from "../../support/model/memory-cluster.ts";
import { play } from "../../support/model/run.ts";
import { SEED, sequence } from "../../support/model/sequences.ts";

const SEQUENCES = 2000;

/** Each must have happened often, or the promises would hold for want of a chance to break them. */
const EVENTS = [
  ...["create", "update", "replace", "delete"].flatMap((action) => [action, `failed ${action}`]),
  ...["create", "apply", "patch", "mark", "delete"].map((verb) => `write: ${verb}`),
  ...Object.keys(FAULTS).map((fault) => `fault: ${fault}`),
  "failed plan",
  "recreation",
  "move that kept the object",
  "move that deleted first",
  "shared object",
  "adopted object",
];

/** The clock jumps to the next timer whenever nothing else can run. */
async function playInMemory(one, tally) {
  vi.clearAllTimers();
  vi.setSystemTime(0);
  const cluster = new MemoryCluster();
  const playing = play(one, () => cluster, tally);
  let hasEnded = false;
  Promise.allSettled([playing]).then(() => {
    hasEnded = true;
  });
  for (await untilIdle(); !hasEnded; await untilIdle()) {
    if (vi.getTimerCount() === 0) throw new Error("The provider waits for something that cannot happen.");
    vi.advanceTimersToNextTimer();
  }
  await playing;
}

test("k8s_manifest keeps its promises through edits, drift, foreign objects and faults", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => vi.useRealTimers());
  const tally = {};

  await fc.assert(
    fc.asyncProperty(sequence, (one) => playInMemory(one, tally)),
    { seed: SEED, numRuns: SEQUENCES },
  );

  expect(EVENTS.filter((event) => (tally[event] ?? 0) < 20)).toEqual([]);
}, 600_000);
