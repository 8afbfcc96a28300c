import { writeFile } from "node:fs/promises";
import { ClusterError } from "../cluster/error.ts";
import { scratchPath } from "../system/janitor.ts";
import { type ProgramOptions, type ProgramResult, runProgram } from "../system/program.ts";
import { findTool, type Requirement, type Tool } from "../system/tool.ts";
import { pluginPolicy } from "./kuberc.ts";

const OLDEST_MINOR = 29;
const FIRST_MINOR_WITH_PLUGIN_POLICY = 35;
const INSTALL_HINT = `Install kubectl 1.${OLDEST_MINOR} or later (https://kubernetes.io/docs/tasks/tools/), or set kubectl_path.`;
const LOCAL_COMMAND_TIMEOUT_MS = 15_000;

const KUBECTL: Requirement = {
  name: "kubectl",
  async askVersion(path) {
    const { stdout } = await start(path, ["version", "--client", "-o", "json"], {
      timeoutMs: LOCAL_COMMAND_TIMEOUT_MS,
    });
    return /v1\.\d+\.\d+/.exec(stdout)?.[0] ?? "";
  },
  isSupported: (version) => minorOf(version) >= OLDEST_MINOR,
};

/** The kubectl program, free of the user's aliases and default flags. */
export class Executable {
  private found: Promise<Tool> | undefined;
  private kuberc: Promise<string | undefined> | undefined;

  constructor(private readonly setting = "kubectl") {}

  /** Which kubectl this is. */
  tool(): Promise<Tool> {
    this.found ??= findTool(KUBECTL, this.setting);
    return this.found;
  }

  /** For a command that contacts no cluster, and so runs no credential plugin. */
  async runLocally(args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
    return start((await this.tool()).path, args, { timeoutMs: LOCAL_COMMAND_TIMEOUT_MS, ...options });
  }

  async run(args: string[], options: ProgramOptions): Promise<ProgramResult> {
    this.kuberc ??= this.writeKuberc();
    const [kuberc, { path }] = await Promise.all([this.kuberc, this.tool()]);
    if (kuberc === undefined) return start(path, args, options);
    // Not every release reads a path from KUBERC, though all of them read "off".
    return start(path, [...args, `--kuberc=${kuberc}`], { ...options, env: { ...options.env, KUBERC: "" } });
  }

  /** A wrapper that does not tell its version is trusted. */
  async requireSupportedVersion(): Promise<void> {
    const tool = await this.tool();
    const version = await tool.version();
    if (version === "" || KUBECTL.isSupported(version)) return;
    throw new ClusterError("setup", `It is ${tool.description}. ${INSTALL_HINT}`, `kubectl ${version} is too old`);
  }

  private async writeKuberc(): Promise<string | undefined> {
    const policy = await pluginPolicy(process.env);
    if (policy === undefined) return undefined;
    if (minorOf(await (await this.tool()).version()) < FIRST_MINOR_WITH_PLUGIN_POLICY) return undefined;
    const path = scratchPath("kuberc");
    await writeFile(path, policy);
    return path;
  }
}

async function start(path: string, args: string[], options: ProgramOptions): Promise<ProgramResult> {
  // Collecting garbage less often saves a fifth of a start.
  const env = { KUBERC: "off", GOGC: process.env.GOGC ?? "400", ...options.env };
  const result = await runProgram(path, args, { ...options, env, logAs: `kubectl ${args.join(" ")}` });
  if (result.ending !== "not started") return result;
  const why = result.stderr === "ENOENT" ? "was not found" : `cannot be run (${result.stderr})`;
  throw new ClusterError("setup", `"${path}" ${why}. ${INSTALL_HINT}`, "Cannot start kubectl");
}

function minorOf(version: string): number {
  return Number(version.split(".")[1]);
}
