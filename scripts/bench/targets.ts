import { GROWTH } from "./growth.ts";
import type { Results, Sample } from "./results.ts";
import type { Scenario, ScenarioName } from "./scenarios.ts";
import { STEPS, type Step } from "./workloads.ts";

const COMPARISONS = {
  "at least": (value: number, limit: number): boolean => value >= limit,
  "at most": (value: number, limit: number): boolean => value <= limit,
  under: (value: number, limit: number): boolean => value < limit,
  exactly: (value: number, limit: number): boolean => value === limit,
};

interface Target {
  scenario: ScenarioName;
  figure: string;
  comparison: keyof typeof COMPARISONS;
  limits: Partial<Record<Step, number>>;
  value(step: Step): number;
}

export interface Verdict {
  work: string;
  figure: string;
  step: string;
  value: number;
  goal: string;
  isMet: boolean;
}

/** Two medians of the same work differ by up to about this much. */
const NOISE = 1.1;

const everyStep = (limit: number): Target["limits"] => ({ create: limit, plan: limit, update: limit, destroy: limit });

const FLOORS_AGAINST_ALEKC: readonly [ScenarioName, Target["limits"]][] = [
  ["far-one", { create: 0.55, plan: 0.9, update: 0.8, destroy: 0.8 }],
  ["far-small", { create: 0.7, plan: 1, update: 0.85, destroy: 0.85 }],
  ["far-each", { create: 0.6, plan: 0.9, update: 0.7, destroy: 0.7 }],
  ["far-file", { create: 2, plan: 2, update: 2.5, destroy: 3 }],
  ["file", { create: 2, plan: 3, update: 3.5, destroy: 4 }],
  ["each", { ...everyStep(0.75), plan: 1 }],
];

function targetsFor(results: Results, scenarios: Record<ScenarioName, Scenario>): Target[] {
  const seconds = results.medianSeconds.bind(results);
  const most =
    (scenario: ScenarioName, figure: (sample: Sample) => number): Target["value"] =>
    (step) =>
      results.most(scenario, step, figure);
  return [
    ...FLOORS_AGAINST_ALEKC.map(
      ([scenario, limits]): Target => ({
        scenario,
        figure: "alekc/kubectl's time over ours",
        comparison: "at least",
        limits,
        value: (step) => seconds(scenario, "alekc", step) / seconds(scenario, "k8s", step),
      }),
    ),
    {
      scenario: "far-each",
      figure: "runs of the credential plugin",
      comparison: "at most",
      // One for each process of the provider that reaches the cluster.
      limits: { create: 2, plan: 1, update: 2, destroy: 2 },
      value: most("far-each", ({ pluginRuns }) => pluginRuns),
    },
    {
      scenario: "drifted",
      figure: "time over that of an empty plan",
      comparison: "at most",
      limits: { drift: 5 },
      value: (step) => seconds("drifted", "k8s", step) / seconds("drifted", "k8s", "plan"),
    },
    {
      scenario: "heavy",
      figure: "peak memory, MB",
      comparison: "under",
      limits: everyStep(900),
      value: most("heavy", ({ peakMegabytes }) => peakMegabytes),
    },
    {
      scenario: "file",
      figure: "kubectl starts",
      comparison: "at most",
      limits: { plan: 1 },
      value: most("file", ({ kubectlStarts }) => kubectlStarts.length),
    },
    {
      scenario: "file",
      figure: "writes that the API server saw",
      comparison: "exactly",
      limits: { touch: 1 },
      value: most("file", ({ writes }) => writes),
    },
    {
      scenario: "each",
      figure: "kubectl starts",
      comparison: "at most",
      limits: { plan: 1 },
      value: most("each", ({ kubectlStarts }) => kubectlStarts.length),
    },
    {
      scenario: "large",
      figure: `time over that of ${scenarios.file.title}`,
      comparison: "at most",
      limits: everyStep(12),
      value: (step) => seconds("large", "k8s", step) / seconds("file", "k8s", step),
    },
    {
      scenario: "large",
      figure: "peak memory, MB",
      comparison: "under",
      limits: everyStep(300),
      value: most("large", ({ peakMegabytes }) => peakMegabytes),
    },
    {
      scenario: "large",
      figure: "lists without paging",
      comparison: "exactly",
      limits: { plan: 0 },
      value: most("large", ({ unpagedLists }) => unpagedLists),
    },
    {
      scenario: "podinfo",
      figure: "time over hashicorp/helm's",
      comparison: "at most",
      limits: everyStep(1.6),
      value: (step) => seconds("podinfo", "k8s", step) / seconds("podinfo", "helm", step),
    },
    ...(["sets", "braces"] as const).map(
      (scenario): Target => ({
        scenario: `more-${scenario}`,
        figure: "time over that with a quarter of them",
        comparison: "at most",
        limits: { create: GROWTH, plan: GROWTH },
        value: (step) => seconds(`more-${scenario}`, "k8s", step) / seconds(scenario, "k8s", step),
      }),
    ),
    {
      scenario: "crowded",
      figure: "time over that without them",
      comparison: "at most",
      limits: everyStep(NOISE),
      value: (step) => seconds("crowded", "k8s", step) / seconds("alone", "k8s", step),
    },
    {
      scenario: "crowded",
      // The run without them shares their cluster, so its time would hide a list across namespaces.
      figure: "lists",
      comparison: "exactly",
      limits: everyStep(0),
      value: most("crowded", ({ lists }) => lists),
    },
  ];
}

/** One verdict for each target and step that the run measured. */
export function judge(results: Results, scenarios: Record<ScenarioName, Scenario>): Verdict[] {
  return targetsFor(results, scenarios)
    .flatMap(({ scenario, figure, comparison, limits, value }) =>
      (Object.entries(limits) as [Step, number][]).map(([step, limit]) => ({
        work: scenarios[scenario].title,
        figure,
        step: STEPS[step],
        value: value(step),
        goal: `${comparison} ${limit}`,
        isMet: COMPARISONS[comparison](value(step), limit),
      })),
    )
    .filter(({ value }) => !Number.isNaN(value));
}
