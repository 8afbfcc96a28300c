import { expect, test } from "vitest";
import { inFakeTime } from "../../support/model/clock.ts";
import { createModelStage } from "../../support/sweep/model-stage.ts";
import { LONG_SCENARIOS, SCENARIOS } from "../../support/sweep/scenarios.ts";
import { sweep } from "../../support/sweep/sweep.ts";

test.for([...SCENARIOS, ...LONG_SCENARIOS].map((scenario) => [scenario.name, scenario]))(
  "%s survives each fault at each write",
  async ([, scenario]) => {
    const stage = createModelStage({ failsReads: scenario.given?.fails === true });
    const report = await inFakeTime(() => sweep(stage, scenario));
    expect(report.failures.join("\n\n")).toBe("");
    expect(report.exceptions).toEqual(scenario.exception ? [scenario.exception] : []);
  },
);
