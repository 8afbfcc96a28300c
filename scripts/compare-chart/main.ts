// Installs charts with Helm and with k8s_chart, on two like clusters, and reports where the two differ.
import { mkdtemp } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { startControlPlane } from "../control-plane.ts";
import { createSandbox } from "../sandbox.ts";
import { runScript, scratchFolder } from "../script.ts";
import { tool } from "../tools.ts";
import { compareChart, type Side } from "./compare.ts";

const USAGE = `npm run compare-chart -- [OPTIONS] CHART...
  CHART          A folder or an archive. Several share the two clusters, one after another
  --values FILE  Default: the chart's own
  --helm FILE    The helm of both sides. Default: the pinned Helm 4`;

await runScript(async ({ signal, defer }) => {
  const { values: options, positionals: charts } = parseArgs({
    options: { values: { type: "string" }, helm: { type: "string" }, help: { type: "boolean" } },
    allowPositionals: true,
  });
  if (options.help) return console.log(USAGE);
  if (charts.length === 0) throw new Error(USAGE);
  const home = await scratchFolder("k8s-compare-", defer);
  const env = await createSandbox(home);
  const startSide = async (): Promise<Side> => {
    const { access, stop } = await startControlPlane([], signal, { rollsOut: true });
    defer(stop);
    return { env: { ...env, KUBECONFIG: access.kubeconfig }, signal };
  };
  const [theirs, ours] = [await startSide(), await startSide()];

  // npm runs a script in the project's folder.
  const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? "", path);
  for (const [index, chart] of charts.entries()) {
    const { summary, differences } = await compareChart(theirs, ours, {
      chart: fromCaller(chart),
      values: options.values && fromCaller(options.values),
      helm: options.helm ? fromCaller(options.helm) : tool("helm"),
      namespace: `compared-${index + 1}`,
      folder: await mkdtemp(join(home, "chart-")),
    }).catch((error: Error) => ({ summary: "not compared", differences: [error.message] }));
    if (signal.aborted) throw new Error("Interrupted.");
    console.log(`${chart}: ${differences.length === 0 ? "same" : "DIFFERENT"} (${summary})`);
    for (const difference of differences) console.log(`  ${difference}`);
    if (differences.length > 0) process.exitCode = 1;
  }
});
