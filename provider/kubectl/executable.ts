import { writeFile } from "node:fs/promises";
import { ClusterError } from "../cluster/error.ts";
import { scratchPath } from "../system/janitor.ts";
import { type ProgramOptions, type ProgramResult, runProgram } from "../system/program.ts";
import { rememberedVersion } from "../system/program-version.ts";
import { pluginPolicy } from "./kuberc.ts";
import { expandHome } from "./settings.ts";

const OLDEST_MINOR = 29;
const FIRST_MINOR_WITH_PLUGIN_POLICY = 35;
const INSTALL_HINT = `Install kubectl 1.${OLDEST_MINOR} or later (https://kubernetes.io/docs/tasks/tools/), or set kubectl_path.`;
const LOCAL_COMMAND_TIMEOUT_MS = 15_000;

/** The kubectl program, free of the user's aliases and default flags. */
export class Executable {
  private version: Promise<string> | undefined;
  private kuberc: Promise<string | undefined> | undefined;

  constructor(private readonly path = "kubectl") {}

  /** For a command that contacts no cluster, and so runs no credential plugin. */
  runLocally(args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
    return this.start(args, { timeoutMs: LOCAL_COMMAND_TIMEOUT_MS, ...options });
  }

  async run(args: string[], options: ProgramOptions): Promise<ProgramResult> {
    this.kuberc ??= this.writeKuberc();
    const kuberc = await this.kuberc;
    if (kuberc === undefined) return this.start(args, options);
    // Not every release reads a path from KUBERC, though all of them read "off".
    return this.start([...args, `--kuberc=${kuberc}`], { ...options, env: { ...options.env, KUBERC: "" } });
  }

  async requireSupportedVersion(): Promise<void> {
    this.version ??= rememberedVersion("kubectl", expandHome(this.path), () => this.askVersion());
    const name = await this.version;
    if (minorOf(name) < OLDEST_MINOR) throw new ClusterError("setup", INSTALL_HINT, `kubectl ${name} is too old`);
  }

  /** Such as "v1.34.3". Empty if it does not say. */
  private async askVersion(): Promise<string> {
    const { stdout } = await this.runLocally(["version", "--client", "-o", "json"]);
    return /v1\.\d+\.\d+/.exec(stdout)?.[0] ?? "";
  }

  private async writeKuberc(): Promise<string | undefined> {
    const policy = await pluginPolicy(process.env);
    // Asked afresh: gcloud's kubectl runs another release for each cluster, and a policy must not be missed.
    if (policy === undefined || minorOf(await this.askVersion()) < FIRST_MINOR_WITH_PLUGIN_POLICY) return undefined;
    const path = scratchPath("kuberc");
    await writeFile(path, policy);
    return path;
  }

  private async start(args: string[], options: ProgramOptions): Promise<ProgramResult> {
    const program = expandHome(this.path);
    // Collecting garbage less often saves a fifth of a start.
    const env = { KUBERC: "off", GOGC: process.env.GOGC ?? "400", ...options.env };
    const result = await runProgram(program, args, { ...options, env, logAs: `kubectl ${args.join(" ")}` });
    if (result.ending !== "not started") return result;
    const why = result.stderr === "ENOENT" ? "was not found" : `cannot be run (${result.stderr})`;
    throw new ClusterError("setup", `"${program}" ${why}. ${INSTALL_HINT}`, "Cannot start kubectl");
  }
}

function minorOf(version: string): number {
  return Number(version.split(".")[1]);
}
