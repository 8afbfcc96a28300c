import fc from "fast-check";
import { expect, test } from "vitest";
import { inFakeTime } from "../../support/model/clock.ts";
import { FAULTS } from "../../support/model/faults.ts";
import { MemoryCluster } from "../../support/model/memory-cluster.ts";
import { play } from "../../support/model/run.ts";
import { SEED, sequence } from "../../support/model/sequences.ts";

const SEQUENCES = 400;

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

test("k8s_manifest keeps its promises through edits, drift, foreign objects and faults", async () => {
  const tally = {};

  await fc.assert(
    fc.asyncProperty(sequence, (one) => {
      const cluster = new MemoryCluster();
      return inFakeTime(() => play(one, () => cluster, tally));
    }),
    { seed: SEED, numRuns: SEQUENCES },
  );

  expect(EVENTS.filter((event) => (tally[event] ?? 0) < 5)).toEqual([]);
});
