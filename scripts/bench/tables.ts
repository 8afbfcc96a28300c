import { table } from "../markdown.ts";
import { CONTENDERS, TOOL_NAMES, type ToolName } from "./contenders.ts";
import type { Results } from "./results.ts";
import { SCENARIO_NAMES, type Scenario, type ScenarioName } from "./scenarios.ts";
import { judge } from "./targets.ts";
import { STEPS, type Step } from "./workloads.ts";

type Scenarios = Record<ScenarioName, Scenario>;

const ALL_STEPS = Object.keys(STEPS) as Step[];

/** What a user wants to know, as Markdown. */
export function describeTimes(results: Results, scenarios: Scenarios): string {
  return [
    "## Wall time",
    "Median seconds. In brackets, a tool's time over this provider's.",
    table(["Work", "Tool", ...Object.values(STEPS), "Peak memory"], timeRows(results, scenarios)),
  ].join("\n\n");
}

/** What someone who tunes the provider wants to know too. */
export function describeTargets(results: Results, scenarios: Scenarios): string {
  return [
    "## Targets",
    table(["Work", "Figure", "Step", "Measured", "Target", "Result"], targetRows(results, scenarios)),
  ].join("\n\n");
}

function timeRows(results: Results, scenarios: Scenarios): string[][] {
  return SCENARIO_NAMES.flatMap((scenario) =>
    TOOL_NAMES.flatMap((tool) => {
      const times = ALL_STEPS.map((step) => timeCell(results, scenario, tool, step));
      if (!times.some(Boolean)) return [];
      const memory = tool === "k8s" ? `${peakMegabytesOf(results, scenario).toFixed(0)} MB` : "";
      return [[scenarios[scenario].title, CONTENDERS[tool].label, ...times, memory]];
    }),
  );
}

function timeCell(results: Results, scenario: ScenarioName, tool: ToolName, step: Step): string {
  const seconds = results.medianSeconds(scenario, tool, step);
  if (Number.isNaN(seconds)) return "";
  const ratio = seconds / results.medianSeconds(scenario, "k8s", step);
  const isCompared = tool !== "k8s" && !Number.isNaN(ratio);
  return seconds.toFixed(2) + (isCompared ? ` (${ratio.toFixed(ratio < 2 ? 2 : 1)}×)` : "");
}

function peakMegabytesOf(results: Results, scenario: ScenarioName): number {
  return Math.max(...ALL_STEPS.map((step) => results.most(scenario, step, (one) => one.peakMegabytes) || 0));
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
