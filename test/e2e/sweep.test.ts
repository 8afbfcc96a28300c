import { test } from "vitest";
import { createRealStage } from "../support/sweep/real-stage.ts";
import { SCENARIOS } from "../support/sweep/scenarios.ts";
import { sweep } from "../support/sweep/sweep.ts";

const IN_THE_SUITE = ["manifest: create", "chart: upgrade that is reverted", "patch: update"];

/** `npm run sweep` sets it, to a part of the names of the operations that it wants. */
const { SWEEP_ONLY: only } = process.env;
const chosen = SCENARIOS.filter(({ name }) => (only === undefined ? IN_THE_SUITE.includes(name) : name.includes(only)));
const total = { operations: 0, cases: 0, failures: 0 };

test.for(chosen.map((scenario) => [scenario.name, scenario]))(
  "%s survives each fault at each write",
  { timeout: 1_200_000 },
  async ([name, scenario], context) => {
    const { writes, cases, failures, exceptions } = await sweep(await createRealStage(context), scenario);
    total.operations++;
    total.cases += cases;
    total.failures += failures.length;
    if (only !== undefined) {
      const sum = `${total.cases} cases and ${total.failures} failures in ${total.operations} of ${chosen.length} operations`;
      process.stdout.write(`${name}: ${writes} writes, ${cases} cases, ${failures.length} failures. So far ${sum}\n`);
    }
    context.expect(failures.join("\n\n")).toBe("");
    context.expect(exceptions).toEqual(scenario.exception ? [scenario.exception] : []);
  },
);
