// Times this provider against its peers. `npm run bench -- --help` lists the options.
import { runScript } from "../script.ts";
import { drawChart, printChart } from "./chart.ts";
import { measure } from "./measure.ts";
import { parseOptions, USAGE } from "./options.ts";
import { writePage } from "./page.ts";
import { Results, type Sample } from "./results.ts";
import { startRig } from "./rig.ts";
import { createScenarios, isChart, ROUNDS_FACTOR_IF_BRIEF, type Scenario, type ScenarioName } from "./scenarios.ts";
import { describeTargets, describeTimes } from "./tables.ts";

await runScript(async (script) => {
  const args = process.argv.slice(2);
  const options = parseOptions(args);
  if (options.wantsHelp) return console.log(USAGE);
  const scenarios = createScenarios(options.size, options.argoCdFile, options.chartsFolder);
  const withPickedTools = (scenario: Scenario): Scenario => ({
    ...scenario,
    tools: scenario.tools.filter((tool) => options.tools.includes(tool)),
  });

  const groups = new Map<ScenarioName, Map<ScenarioName, Scenario>>();
  for (const name of options.scenarios) {
    const scenario = withPickedTools(scenarios[name]);
    if (scenario.obstacle) console.error(`Skipping ${name}: ${scenario.obstacle}.`);
    if (scenario.obstacle || scenario.tools.length === 0) continue;
    const leader = scenario.alternatesWith ?? name;
    groups.set(leader, (groups.get(leader) ?? new Map()).set(name, scenario));
  }
  const samples: Sample[] = [];
  // A chart's hooks need pods that run, and their controllers would take time from the other scenarios.
  for (const areCharts of [false, true]) {
    const due = [...groups].filter(([leader]) => isChart(scenarios[leader]) === areCharts);
    if (due.length === 0) continue;
    const rig = await startRig(script, areCharts);
    // Fills the caches that a user's machine has too: programs in memory, kubectl's discovery.
    const first = areCharts ? scenarios.podinfo : scenarios.one;
    const warmUp = withPickedTools({ ...first, steps: ["create", "destroy"], namespace: "warm-up" });
    if (!first.obstacle)
      for await (const sample of measure(rig, new Map([["one", warmUp]]), 1)) logProgress("warm-up", sample);
    for (const [leader, group] of due) {
      const rounds = options.rounds * (scenarios[leader].isBrief ? ROUNDS_FACTOR_IF_BRIEF : 1);
      for await (const sample of measure(rig, group, rounds)) {
        logProgress(sample.scenario, sample);
        samples.push(sample);
      }
    }
    await rig.stop();
  }

  const results = new Results(samples);
  const times = describeTimes(results, scenarios);
  console.log(`\n${times}\n\n${describeTargets(results, scenarios)}`);
  if (!options.page) return;
  const command = ["npm run bench --", ...args].join(" ");
  const figures = `${printChart(results, scenarios)}\n\n${times}`;
  await writePage(options.page, { command, rounds: options.rounds, figures, chart: drawChart(results, scenarios) });
});

function logProgress(
  scenario: string,
  { tool, step, seconds, kubectlStarts, peakMegabytes, pluginRuns }: Sample,
): void {
  const countOf = (verb: string): string => `${kubectlStarts.filter((other) => other === verb).length} ${verb}`;
  const starts = [...new Set(kubectlStarts)].map(countOf).join(", ") || "none";
  const plugin = pluginRuns > 0 ? `  plugin: ${pluginRuns}` : "";
  const cost = plugin + (tool === "k8s" ? `  ${peakMegabytes.toFixed(0)} MB  kubectl: ${starts}` : "");
  console.error(
    `${scenario.padEnd(10)} ${tool.padEnd(10)} ${step.padEnd(8)} ${seconds.toFixed(2).padStart(6)} s${cost}`,
  );
}
