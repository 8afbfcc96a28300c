import { test } from "vitest";
import { createRealStage } from "../support/sweep/real-stage.ts";
import { SCENARIOS } from "../support/sweep/scenarios.ts";
import { sweep } from "../support/sweep/sweep.ts";

// Single cases of operations that only `npm run sweep` covers whole.

/** Plays the cases that `choose` picks, and returns what happened in them. */
async function play(context, operation, choose) {
  const scenario = SCENARIOS.find(({ name }) => name === operation);
  const { failures, traces } = await sweep(await createRealStage(context), scenario, choose);
  context.expect(failures.join("\n\n")).toBe("");
  return traces;
}

const first = (faults, name, write) => faults.find((fault) => fault.name === name && fault.label.includes(write));

test("an install that is killed leaves nothing behind, and a lost answer repeats no hook", async (context) => {
  const [killed, lost] = await play(context, "chart: install", (faults) => [
    first(faults, "death after", "POST configmaps"),
    first(faults, "a lost answer to", "POST jobs"),
  ]);
  context.expect([killed.faulted.started, killed.again.started]).toEqual([["migrate"], ["notify"]]);
  context.expect(Object.keys(killed.afterDestroy.objects)).toEqual(["job/notify"]);
  context.expect(lost.faulted.started).toEqual(["migrate", "notify"]);
});

test("what the retry of a failed install has spared is found again, though no state has it", async (context) => {
  const outage = { name: "503s for the reads after", label: "write 1", at: 0, lands: true, failsReads: true };
  const [trace] = await play(context, "chart: retry of a failed install", () => [{ ...outage, mayFail: true }]);
  context.expect(trace.faulted.hasState).toBe(false);
  context.expect(Object.keys(trace.afterDestroy.objects)).toEqual(["job/notify"]);
});

test("a pre-delete hook runs again in the destroy that follows one that was given up", async (context) => {
  const [trace] = await play(context, "chart: destroy that is given up", (faults) => [
    first(faults, "SIGINT during", "DELETE jobs"),
  ]);
  context.expect([trace.faulted.started, trace.destroy.started]).toEqual([["backup"], ["backup"]]);
  context.expect(trace.destroy.warnings.join()).toContain("pre-delete: Job/backup");
});
