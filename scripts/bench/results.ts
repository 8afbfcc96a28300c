import type { Requests } from "./audit.ts";
import type { ToolName } from "./contenders.ts";
import type { ProviderCost } from "./probes.ts";
import type { ScenarioName } from "./scenarios.ts";
import type { Step } from "./workloads.ts";

/** One step of one round. */
export interface Sample extends Requests, ProviderCost {
  scenario: ScenarioName;
  tool: ToolName;
  step: Step;
  seconds: number;
  pluginRuns: number;
}

/** Summaries over the rounds. Each is NaN for something that was not run. */
export class Results {
  constructor(readonly samples: Sample[]) {}

  medianSeconds(scenario: ScenarioName, tool: ToolName, step: Step): number {
    const sorted = this.rounds(scenario, tool, step)
      .map(({ seconds }) => seconds)
      .sort((a, b) => a - b);
    const middle = (sorted.length - 1) / 2;
    return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
  }

  /** This provider's worst round. */
  most(scenario: ScenarioName, step: Step, figure: (sample: Sample) => number): number {
    const rounds = this.rounds(scenario, "k8s", step);
    return rounds.length > 0 ? Math.max(...rounds.map(figure)) : Number.NaN;
  }

  private rounds(scenario: ScenarioName, tool: ToolName, step: Step): Sample[] {
    return this.samples.filter((one) => one.scenario === scenario && one.tool === tool && one.step === step);
  }
}
