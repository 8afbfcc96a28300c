import { table } from "../markdown.ts";
import { CONTENDERS, TOOL_NAMES } from "./contenders.ts";
import type { Results } from "./results.ts";
import { SCENARIO_NAMES, type Scenario, type ScenarioName } from "./scenarios.ts";
import { judge } from "./targets.ts";
import { STEPS, type Step } from "./workloads.ts";

type Scenarios = Record<ScenarioName, Scenario>;

const ALL_STEPS = Object.keys(STEPS) as Step[];

/** The figures as Markdown, for the terminal and for the page. */
export function describeResults(results: Results, scenarios: Scenarios): string {
  return [
    "## Wall time",
    "Median seconds. In brackets, a tool's time over this provider's.",
    table(["Work", "Tool", ...Object.values(STEPS)], timeRows(results, scenarios)),
    "## kubectl starts and memory",
    "This provider's kubectl starts, and the peak resident memory of its largest process, in the worst round.",
    table(["Work", ...Object.values(STEPS)], costRows(results, scenarios)),
    "## Targets",
    table(["Work", "Figure", "Step", "Measured", "Target", "Result"], targetRows(results, scenarios)),
  ].join("\n\n");
}

function timeRows(results: Results, scenarios: Scenarios): string[][] {
  return SCENARIO_NAMES.flatMap((scenario) =>
    TOOL_NAMES.flatMap((tool) =>
      rowIfRun([scenarios[scenario].title, CONTENDERS[tool].label], (step) => {
        const seconds = results.medianSeconds(scenario, tool, step);
        const ratio = seconds / results.medianSeconds(scenario, "k8s", step);
        if (Number.isNaN(seconds)) return "";
        return (
          seconds.toFixed(2) + (tool === "k8s" || Number.isNaN(ratio) ? "" : ` (${ratio.toFixed(ratio < 1 ? 2 : 1)}×)`)
        );
      }),
    ),
  );
}

function costRows(results: Results, scenarios: Scenarios): string[][] {
  return SCENARIO_NAMES.flatMap((scenario) =>
    rowIfRun([scenarios[scenario].title], (step) => {
      const starts = results.most(scenario, step, ({ kubectlStarts }) => kubectlStarts.length);
      const megabytes = results.most(scenario, step, ({ peakMegabytes }) => peakMegabytes);
      return Number.isNaN(starts) ? "" : `${starts}, ${megabytes.toFixed(0)} MB`;
    }),
  );
}

function targetRows(results: Results, scenarios: Scenarios): string[][] {
  return judge(results, scenarios).map(({ work, figure, step, value, goal, isMet }) => [
    work,
    figure,
    step,
    Number.isInteger(value) || value >= 100 ? value.toFixed(0) : value.toFixed(2),
    goal,
    isMet ? "met" : "**missed**",
  ]);
}

function rowIfRun(labels: string[], cell: (step: Step) => string): string[][] {
  const cells = ALL_STEPS.map(cell);
  return cells.some(Boolean) ? [[...labels, ...cells]] : [];
}
