import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, resolve } from "node:path";
import { type JsonObject, listAt, objectAt, parseJson, textAt } from "../manifest/json.ts";
import { SecretFinder } from "../manifest/secrets.ts";
import { scratchPath } from "../system/janitor.ts";
import { describeEnding, type ProgramOptions, type ProgramResult, runProgram, succeeded } from "../system/program.ts";
import { ClusterError } from "./failure.ts";
import { inlineKubeconfig } from "./kubeconfig.ts";
import { type ConnectionSettings, credentialsIn, hasInlineSettings } from "./settings.ts";

const OLDEST_MINOR = 29;
const LOCAL_COMMAND_TIMEOUT_MS = 15_000;
const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const INSTALL_HINT = `Install kubectl 1.${OLDEST_MINOR} or later (https://kubernetes.io/docs/tasks/tools/), or set kubectl_path.`;

/** What points kubectl at the cluster. */
interface Target {
  flags: string[];
  env: Record<string, string>;
  /** Known without asking kubectl, if the kubeconfig is ours. */
  namespace?: string;
}

/** Starts kubectl for one cluster. Credentials go through a private file, never through arguments. */
export class Connection {
  private target: Promise<Target> | undefined;
  private namespace: Promise<string> | undefined;
  private version: Promise<void> | undefined;
  private cacheDir: string | undefined;
  private readonly credentials: SecretFinder;

  constructor(private readonly settings: ConnectionSettings) {
    this.credentials = new SecretFinder(credentialsIn(settings));
  }

  async run(args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
    this.target ??= this.prepareTarget();
    const { flags, env } = await this.forgetOnFailure(this.target);
    const cache = this.cacheDir ? [`--cache-dir=${this.cacheDir}`] : [];
    return this.start([...args, ...flags, ...cache], { ...options, env: { ...env, ...options.env } });
  }

  /** The context's namespace. Fails where kubectl would fall back to localhost:8080. */
  defaultNamespace(): Promise<string> {
    this.namespace ??= this.readContext();
    return this.forgetOnFailure(this.namespace);
  }

  requireSupportedVersion(): Promise<void> {
    this.version ??= this.start(["version", "--client", "-o", "json"], { timeoutMs: LOCAL_COMMAND_TIMEOUT_MS }).then(
      ({ stdout }) => {
        const [version, minor] = /v1\.(\d+)\.\d+/.exec(stdout) ?? [];
        if (Number(minor) < OLDEST_MINOR)
          throw new ClusterError("setup", INSTALL_HINT, `kubectl ${version} is too old`);
      },
    );
    return this.version;
  }

  /** Makes later commands ask the server afresh which kinds it has. The user's own cache is left alone. */
  dropDiscoveryCache(): void {
    this.cacheDir = scratchPath("cache");
  }

  redact(text: string): string {
    return this.credentials.redact(text);
  }

  private async start(args: string[], options: ProgramOptions): Promise<ProgramResult> {
    const program = expandHome(this.settings.kubectlPath ?? "kubectl");
    // KUBERC=off keeps the user's aliases and default flags out. Collecting garbage less often saves a fifth of a start.
    const env = { KUBERC: "off", GOGC: process.env.GOGC ?? "400", ...options.env };
    const result = await runProgram(program, args, { ...options, env, logAs: `kubectl ${args.join(" ")}` });
    if (result.ending === "not started") {
      const why = result.stderr === "ENOENT" ? "was not found" : `cannot be run (${result.stderr})`;
      throw new ClusterError("setup", `"${program}" ${why}. ${INSTALL_HINT}`, "Cannot start kubectl");
    }
    return { ...result, stderr: this.redact(result.stderr) };
  }

  /** The apply may yet write the kubeconfig, so a failure is not remembered. */
  private forgetOnFailure<T>(promise: Promise<T>): Promise<T> {
    return promise.catch((error) => {
      this.target = this.namespace = undefined;
      throw error;
    });
  }

  private async prepareTarget(): Promise<Target> {
    const { kubeconfig, kubeconfigContent, host, context, contextCluster, contextUser } = this.settings;
    if (host !== undefined)
      return { ...(await privateKubeconfig(inlineKubeconfig(this.settings) ?? "")), namespace: "default" };

    const paths = kubeconfig?.split(delimiter).map((path) => resolve(expandHome(path)));
    if (paths && !paths.some((path) => existsSync(path))) {
      throw new ClusterError(
        "no kubeconfig yet",
        `There is no file ${paths.join(" or ")}.`,
        "Cannot read the kubeconfig",
      );
    }
    const source: Target = kubeconfigContent
      ? await privateKubeconfig(kubeconfigContent)
      : { flags: [], env: paths ? { KUBECONFIG: paths.join(delimiter) } : {} };
    const choices = Object.entries({ context, cluster: contextCluster, user: contextUser });
    const target = { ...source, flags: choices.flatMap(([flag, name]) => (name ? `--${flag}=${name}` : [])) };
    // Even empty ones: they are what a cluster's outputs hold before it exists.
    if (!paths && !kubeconfigContent && hasInlineSettings(this.settings)) {
      const detail =
        "Credentials and TLS settings are never combined with the ambient kubeconfig. Set host or kubeconfig.";
      throw new ClusterError("setup", detail, "The provider block names no cluster");
    }
    if (inlineKubeconfig(this.settings) === undefined) return target;
    const base = await this.viewConfig(target, ["--flatten", "--raw"]);
    return privateKubeconfig(inlineKubeconfig(this.settings, base) ?? "");
  }

  private async readContext(): Promise<string> {
    this.target ??= this.prepareTarget();
    const target = await this.target;
    if (target.namespace) return target.namespace;
    try {
      const config = await this.viewConfig(target, []);
      return textAt(listAt(config, "contexts")[0], "context", "namespace") || "default";
    } catch (error) {
      const isAmbient = target.flags.length === 0 && target.env.KUBECONFIG === undefined;
      const isInCluster = process.env.KUBERNETES_SERVICE_HOST && existsSync(`${SERVICE_ACCOUNT}/token`);
      if (!isAmbient || !isInCluster || !String(error).includes("current-context")) throw error;
      return process.env.POD_NAMESPACE || (await readFile(`${SERVICE_ACCOUNT}/namespace`, "utf8")).trim();
    }
  }

  private async viewConfig({ flags, env }: Target, more: string[]): Promise<JsonObject> {
    const args = ["config", "view", "--minify", "-o", "json", ...more, ...flags];
    const result = await this.start(args, { env, timeoutMs: LOCAL_COMMAND_TIMEOUT_MS });
    if (result.ending !== "exited") {
      throw new ClusterError("setup", `kubectl config view ${describeEnding(result)}.`, "kubectl does not answer");
    }
    const config = succeeded(result) && result.stdout.startsWith("{") ? objectAt(parseJson(result.stdout)) : {};
    if (textAt(listAt(config, "clusters")[0], "cluster", "server")) return config;
    throw new ClusterError(
      "setup",
      `${result.stderr.trim() || "The kubeconfig names no server."}\n\nSet kubeconfig or host in the provider block, or KUBE_CONFIG_PATH or KUBECONFIG, and check the context.`,
      "No cluster is configured",
    );
  }
}

async function privateKubeconfig(text: string): Promise<Target> {
  const path = scratchPath("kubeconfig");
  await writeFile(path, text, { mode: 0o600 });
  return { flags: [], env: { KUBECONFIG: path } };
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}
