import { parseArgs } from "node:util";
import { execa } from "execa";
import { ROOT } from "../paths.ts";
import { runScript } from "../script.ts";

// Injects each fault at each write of each operation, with real Terraform and a real API server.
// `--only TEXT` keeps the operations whose name holds that text, such as "chart: upgrade".

await runScript(async ({ signal }) => {
  const { only = "" } = parseArgs({ options: { only: { type: "string" } } }).values;
  await execa("vitest", ["run", "--project=e2e", "--reporter=verbose", "test/e2e/sweep.test.ts"], {
    cwd: ROOT,
    preferLocal: true,
    stdio: "inherit",
    env: { SWEEP_ONLY: only },
    cancelSignal: signal,
  });
});
