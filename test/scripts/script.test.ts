import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";

const FAIL = 'throw new Error("The command failed.")';
const FAIL_TO_CLEAN_UP = 'defer(async () => { throw new Error("The folder stays.") })';
/** The timer keeps the script alive until the signal is heard. */
const receive = (name) => `await new Promise((resolve) => {
  const timer = setTimeout(resolve, 60_000);
  signal.addEventListener("abort", () => resolve(clearTimeout(timer)));
  process.kill(process.pid, "${name}");
})`;

test.for([
  ["succeeds", "", 0, ""],
  ["fails", FAIL, 1, "The command failed."],
  ["also fails to clean up", `${FAIL_TO_CLEAN_UP}; ${FAIL}`, 1, "The command failed.\nThe folder stays."],
  ["is interrupted", `${receive("SIGINT")}; ${FAIL}`, 130, "Interrupted."],
  ["is terminated", `${receive("SIGTERM")}; ${FAIL}`, 143, "Interrupted."],
  [
    "sees its child end before it hears Ctrl-C",
    `defer(async () => ${receive("SIGINT")}); ${FAIL}`,
    130,
    "Interrupted.",
  ],
])("a script that %s cleans up and says so", async ([, body, exitCode, stderr]) => {
  const script = `
    import { runScript } from ${JSON.stringify(join(ROOT, "scripts/script.ts"))};
    await runScript(async ({ signal, defer }) => {
      defer(async () => console.log("Cleaned up."));
      ${body}
    });`;
  const args = ["--import", "tsx", "--input-type=module", "--eval", script];
  const result = await execa(process.execPath, args, { cwd: ROOT, reject: false });
  expect(result).toMatchObject({ exitCode, stderr, stdout: "Cleaned up." });
});
