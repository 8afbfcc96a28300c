import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { tool } from "../tools.ts";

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

const KUBECTL_SHIM = `#!/bin/sh
for verb; do case $verb in -* | */*) ;; *) break ;; esac; done
echo "$verb" >> "$BENCH_STARTS"
exec "$BENCH_KUBECTL" "$@"
`;

// On Linux, maxRSS starts from the size of the parent, which is Terraform. VmHWM does not.
const MEMORY_HOOK = `process.on("exit", () => {
  const fs = require("node:fs");
  const status = process.platform === "linux" ? fs.readFileSync("/proc/self/status", "utf8") : "";
  const kilobytes = /VmHWM:\\s*(\\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS;
  fs.appendFileSync(process.env.BENCH_PEAKS, kilobytes + "\\n");
});
`;

/** Watches the provider from outside, for a millisecond or two per process: a kubectl shim, and an exit hook. */
export async function createProbes(dir: string, path: string): Promise<Probes> {
  const [bin, hook] = [join(dir, "shims"), join(dir, "memory-hook.cjs")];
  const [starts, peaks] = [join(dir, "starts.log"), join(dir, "peaks.log")];
  await mkdir(bin);
  await writeFile(join(bin, "kubectl"), KUBECTL_SHIM, { mode: 0o755 });
  await writeFile(hook, MEMORY_HOOK);
  const lines = async (file: string): Promise<string[]> => (await readFile(file, "utf8")).split("\n").filter(Boolean);
  return {
    env: {
      PATH: `${bin}:${path}`,
      NODE_OPTIONS: `--require ${JSON.stringify(hook)}`,
      BENCH_KUBECTL: tool("kubectl"),
      BENCH_STARTS: starts,
      BENCH_PEAKS: peaks,
    },
    async watch() {
      await Promise.all([writeFile(starts, ""), writeFile(peaks, "")]);
      return async () => ({
        kubectlStarts: await lines(starts),
        peakMegabytes: (Math.max(0, ...(await lines(peaks)).map(Number)) * 1024) / 1e6,
      });
    },
  };
}
