import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

export interface ProviderCost {
  /** The verb of each kubectl that was started. */
  kubectlStarts: string[];
  /** Of the largest provider process. */
  peakMegabytes: number;
}

export interface Probes {
  /** Added to Terraform's environment. */
  env: Record<string, string>;
  /** Starts counting. The function that it returns gives the counts. */
  watch(): Promise<() => Promise<ProviderCost>>;
}

// On Linux, maxRSS starts from the size of the parent, which is Terraform. VmHWM does not.
const HOOK = `const children = [];
require("node:diagnostics_channel").subscribe("child_process", (event) => children.push(event.process));
process.on("exit", () => {
  const fs = require("node:fs");
  const status = process.platform === "linux" ? fs.readFileSync("/proc/self/status", "utf8") : "";
  const kilobytes = Number(/VmHWM:\\s*(\\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS);
  const verbs = children.filter((child) => child.spawnfile.endsWith("kubectl")).map((child) => child.spawnargs[1]);
  fs.appendFileSync(process.env.BENCH_COSTS, JSON.stringify({ kilobytes, verbs }) + "\\n");
});
`;

/** Has each provider process report its costs as it ends, through a hook that Node loads first. */
export async function createProbes(dir: string): Promise<Probes> {
  const [hook, log] = [join(dir, "hook.cjs"), join(dir, "costs.log")];
  await writeFile(hook, HOOK);
  return {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(hook)}`, BENCH_COSTS: log },
    async watch() {
      await writeFile(log, "");
      return async () => {
        const lines = (await readFile(log, "utf8")).split("\n").filter(Boolean);
        const costs: { kilobytes: number; verbs: string[] }[] = lines.map((line) => JSON.parse(line));
        return {
          kubectlStarts: costs.flatMap(({ verbs }) => verbs),
          peakMegabytes: (Math.max(0, ...costs.map(({ kilobytes }) => kilobytes)) * 1024) / 1e6,
        };
      };
    },
  };
}
