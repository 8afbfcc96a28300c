import { Problem } from "../diagnostics.ts";
import { scratchPath } from "../system/janitor.ts";
import { describeEnding, type ProgramResult, runProgram, succeeded } from "../system/program.ts";
import { findTool, type Tool } from "../system/tool.ts";

const OLDEST_MINOR_OF_3 = 14;
const TIMEOUT_MS = 10 * 60 * 1000;
const VERSION_TIMEOUT_MS = 15_000;
const VERSION = /\bv(\d+\.\d+)/;
const LONGEST_CAUSE = 2000;
const INSTALL_HINT = `Install Helm 4, or 3.${OLDEST_MINOR_OF_3} or later (https://helm.sh/docs/intro/install/), or set helm_path.`;

/** These would overrule the kubeconfig that Helm is given, or print values. */
const OVERRULING = /^HELM_(?:KUBE|NAMESPACE$|DEBUG$|DRIVER)/;
/** A small chart then renders without a garbage collection, and a fifth sooner. */
const RARE_COLLECTION = { GOGC: "off", GOMEMLIMIT: "400MiB" };
/** Helm holds a template's output in memory, and sets no bound. Go tells the size of the heap after each collection. */
const HEAP_REPORTS = { GODEBUG: [process.env.GODEBUG, "gctrace=1"].filter(Boolean).join(",") };
const HEAP_REPORT = /\d->\d+->(\d+) MB/g;
const MAX_HEAP_MB = 512;
const NOISE = /^(?:gc \d+ @|WARNING: |level=(?:INFO|WARN) |\w+\.go:\d+: |Use --debug flag|[EWI]\d{4} \d\d:)/;
/** `repo update` prints its cause on standard output, and in Helm 3 succeeds all the same. */
const FAILED_UPDATE = /^\.\.\.Unable to get an update from .*\n\s*(.*)/m;

/** Helm ran, and refused. */
export class HelmError extends Problem {}

/** Starts helm. Values and passwords go through private files, never through arguments. */
export class Helm {
  private found: Promise<Tool> | undefined;

  constructor(
    private readonly setting: string,
    readonly stopped: AbortSignal,
  ) {}

  /** Such as "4.2". Fails if that is not supported. */
  async supportedVersion(): Promise<string> {
    const tool = await this.tool();
    const version = await tool.version();
    if (isSupported(version)) return version;
    throw new Problem(`Helm ${version} is not supported`, `It is ${tool.description}. ${INSTALL_HINT}`);
  }

  /** What helm printed. `step` is the summary of a failure. Without a kubeconfig in `env`, helm finds none. */
  async run(step: string, args: string[], env: Record<string, string | undefined> = {}): Promise<string> {
    const { path, description } = await this.tool();
    const [result] = await Promise.all([this.start(path, args, env, TIMEOUT_MS), this.supportedVersion()]);
    const failedUpdate = FAILED_UPDATE.exec(result.stdout)?.[1];
    if (succeeded(result) && !failedUpdate) return result.stdout;
    const cause = causeIn(failedUpdate ?? result.stderr) || `helm ended with ${describeEnding(result)}.`;
    throw new HelmError(step, `${cause}\n\nHelm is ${description}.`);
  }

  private tool(): Promise<Tool> {
    this.found ??= findTool({ name: "helm", askVersion: (path) => this.askVersion(path), isSupported }, this.setting);
    return this.found;
  }

  private async askVersion(path: string): Promise<string> {
    const { stdout, stderr } = await this.start(path, ["version", "--short"], {}, VERSION_TIMEOUT_MS);
    const version = VERSION.exec(stdout)?.[1];
    if (version) return version;
    throw new Problem(`"${path}" does not tell its version`, `${causeIn(stderr)}\n\n${INSTALL_HINT}`.trim());
  }

  private async start(
    path: string,
    args: string[],
    more: Record<string, string | undefined>,
    timeoutMs: number,
  ): Promise<ProgramResult> {
    const cleared = Object.keys(process.env).flatMap((name) => (OVERRULING.test(name) ? [[name, undefined]] : []));
    const env = {
      ...Object.fromEntries(cleared),
      KUBECONFIG: scratchPath("no-kubeconfig"),
      // The user's own may be damaged or read-only, or have no home folder to be in.
      HELM_CACHE_HOME: scratchPath("helm-cache"),
      ...RARE_COLLECTION,
      ...(args[0] === "template" && HEAP_REPORTS),
      ...more,
    };
    const tooLarge = new AbortController();
    let tail = "";
    const result = await runProgram(path, args, {
      env,
      timeoutMs,
      signal: AbortSignal.any([this.stopped, tooLarge.signal]),
      logAs: `helm ${args[0]}`,
      onErrorOutput(chunk) {
        // A report comes in many small writes.
        tail = tail.slice(-40) + chunk;
        if ([...tail.matchAll(HEAP_REPORT)].some(([, live]) => Number(live) > MAX_HEAP_MB)) tooLarge.abort();
      },
    });
    if (tooLarge.signal.aborted) {
      const detail = `Helm was stopped when it held more than ${MAX_HEAP_MB} MB. A template may be printing without end.`;
      throw new Problem("The chart needs too much memory to render", detail);
    }
    if (result.ending === "not started") {
      const why = result.stderr === "ENOENT" ? "was not found" : `cannot be run (${result.stderr})`;
      throw new Problem("Cannot start helm", `"${path}" ${why}. ${INSTALL_HINT}`);
    }
    if (result.ending !== "exited") throw new Problem(`helm ${args[0]} did not finish (${result.ending})`);
    return result;
  }
}

function isSupported(version: string): boolean {
  const [major, minor] = version.split(".");
  return major === "4" || (major === "3" && Number(minor) >= OLDEST_MINOR_OF_3);
}

function causeIn(stderr: string): string {
  const lines = stderr.split("\n").filter((line) => !NOISE.test(line));
  const cause = lines
    .join("\n")
    .trim()
    .replace(/^Error: /m, "");
  // The cause ends a long chain of includes.
  return cause.length > LONGEST_CAUSE ? `[...] ${cause.slice(-LONGEST_CAUSE).replace(/^\S*\s/, "")}` : cause;
}
