import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { tool } from "../../scripts/tools.ts";

/** Terraform wraps diagnostics at any word, so tests match against the output as one line. */
export const flatten = (output) => output.replace(/\s+/g, " ");

export function createTerraform(dir, env, program = "terraform") {
  /** Starts a command and never rejects. */
  const start = (args, options = {}) =>
    execa(tool(program), args, {
      cwd: dir,
      extendEnv: false,
      all: true,
      reject: false,
      stdin: "ignore",
      ...options,
      env: { TF_CLI_ARGS: "-no-color", ...env, ...options.env },
    });
  let initialised: Promise<unknown> | undefined;
  const init = () => {
    initialised = start(["init"]).then((result) => expectExit(result, [0]));
    return initialised;
  };
  const run = async (args, exitCodes = [0], options = {}) => {
    await (initialised ?? init());
    return expectExit(await start(args, options), exitCodes);
  };
  const state = async () => JSON.parse(await readFile(join(dir, "terraform.tfstate"), "utf8"));
  const output = async (args, exitCodes = [0]) => flatten((await run(args, exitCodes)).all);

  return {
    start,
    init,
    run,
    state,
    apply: (...args) => output(["apply", "-auto-approve", ...args]),
    destroy: (...args) => output(["destroy", "-auto-approve", ...args]),
    /** These expect the command to fail, and return its output. */
    failedApply: (...args) => output(["apply", "-auto-approve", ...args], [1]),
    failedPlan: (...args) => output(["plan", ...args], [1]),
    failedDestroy: (...args) => output(["destroy", "-auto-approve", ...args], [1]),
    /** These throw, with the plan, unless it is as the name says. */
    emptyPlan: (...args) => output(["plan", "-detailed-exitcode", ...args], [0]),
    changedPlan: (...args) => output(["plan", "-detailed-exitcode", ...args], [2]),
    async outputs() {
      return Object.fromEntries(Object.entries((await state()).outputs).map(([name, { value }]) => [name, value]));
    },
    /** The attributes of a resource in state, or undefined. */
    async attributes(name = "test") {
      return (await state()).resources.find((resource) => resource.name === name)?.instances[0]?.attributes;
    },
  };
}

function expectExit(result, exitCodes) {
  if (exitCodes.includes(result.exitCode)) return result;
  throw new Error(`${result.command} exited with ${result.exitCode}, not ${exitCodes}:\n${result.all.slice(-6000)}`);
}
