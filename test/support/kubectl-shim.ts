import { readFile } from "node:fs/promises";
import { tool } from "../../scripts/tools.ts";

/** A kubectl that logs each start, runs the shell lines in `before`, and then is the real one. */
export async function createShim(workspace, before = "") {
  const log = await workspace.write("kubectl.log", "");
  const script = `#!/bin/sh\necho "$$ $*" >> ${log}\n${before}\nexec ${tool("kubectl")} "$@"\n`;
  const path = await workspace.write("bin/kubectl", script, 0o755);
  const lines = async () => (await readFile(log, "utf8")).split("\n").filter(Boolean);
  return {
    path,
    providerBlock: `provider "k8s" { kubectl_path = "${path}" }\n`,
    calls: async () => (await lines()).map((line) => line.replace(/^\d+ /, "")),
    pids: async () => (await lines()).map((line) => Number.parseInt(line, 10)),
    reset: () => workspace.write("kubectl.log", ""),
  };
}
