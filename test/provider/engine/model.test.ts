import fc from "fast-check";
import { expect, test } from "vitest";
import { mixedSequence, playMixed } from "../../support/model/binding.ts";
import { inFakeTime } from "../../support/model/clock.ts";
import { FAULTS } from "../../support/model/faults.ts";
import { MemoryCluster } from "../../support/model/memory-cluster.ts";
import { play } from "../../support/model/run.ts";
import { SEED, sequence } from "../../support/model/sequences.ts";

const SEQUENCES = 200;
const MIXED_SEQUENCES = 120;

/** Each must have happened, or the promises would hold for want of a chance to break them. */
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

  expect(EVENTS.filter((event) => !tally[event])).toEqual([]);
});

const MIXED_EVENTS = [
  ...["manifest", "chart", "patch"].flatMap((type) =>
    ["create", "update", "delete"].map((action) => `${type}: ${action}`),
  ),
  ...["deleted", "recreated", "destroyed", "hooks", "mayGo", "listed"].map((how) => `named as ${how}`),
  ...["meddle", "leave", "join", "toggle API"].map((event) => `meanwhile: ${event}`),
  "deletion put off",
  "recreation refused",
];

test("whatever happens between a plan and its apply, the apply deletes nothing that the plan did not name", async () => {
  const tally = {};

  await fc.assert(
    fc.asyncProperty(mixedSequence, (one) => inFakeTime(() => playMixed(one, tally))),
    { seed: SEED, numRuns: MIXED_SEQUENCES },
  );

  expect(MIXED_EVENTS.filter((event) => !tally[event])).toEqual([]);
});
