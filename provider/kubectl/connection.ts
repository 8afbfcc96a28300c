import { ClusterError } from "../cluster/error.ts";
import { SecretFinder } from "../kube/mask/secrets.ts";
import { describeEnding, type ProgramOptions, type ProgramResult } from "../system/program.ts";
import { Executable } from "./executable.ts";
import { type ConnectionSettings, credentialsIn } from "./settings.ts";
import { findRoute, type Place, type Route } from "./target.ts";

/** Without a server in its kubeconfig, kubectl would try localhost:8080. Nothing can listen on this port. */
const NO_FALLBACK = { KUBERNETES_MASTER: "http://127.0.0.1:0" };

/** Starts kubectl for one cluster. Credentials go through a private file, never through arguments. */
export class Connection {
  private route: Promise<Route> | undefined;
  private place: Promise<Place> | undefined;
  readonly kubectl: Executable;
  private readonly credentials: SecretFinder;

  constructor(private readonly settings: ConnectionSettings) {
    this.kubectl = new Executable(settings.kubectlPath);
    this.credentials = new SecretFinder(credentialsIn(settings));
  }

  async run(args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
    const { env, context } = (await this.findRoute()).target;
    const flags = context ? [`--context=${context}`] : [];
    const all = { ...NO_FALLBACK, ...env, ...options.env };
    return this.redacted(await this.kubectl.run([...args, ...flags], { ...options, env: all }));
  }

  /** Fails if the settings lead to no cluster. It may take a run of kubectl. */
  async requireCluster(): Promise<void> {
    await this.findPlace();
  }

  /** The context's namespace. */
  async defaultNamespace(): Promise<string> {
    return (await this.findPlace()).namespace;
  }

  /** The API server's address, without a password or a final slash. */
  async server(): Promise<string> {
    return (await this.findPlace()).server.replace(/(?<=:\/\/)[^/]*@|\/+$/g, "");
  }

  redact(text: string): string {
    return this.credentials.redactKnown(text);
  }

  private redacted(result: ProgramResult): ProgramResult {
    return { ...result, stderr: this.redact(result.stderr) };
  }

  private findRoute(): Promise<Route> {
    this.route ??= this.forgetOnFailure(findRoute(this.settings, (flags, env) => this.viewConfig(flags, env)));
    return this.route;
  }

  private async viewConfig(flags: string[], env: ProgramOptions["env"]): Promise<ProgramResult> {
    const result = await this.kubectl.runLocally(["config", "view", "--raw", "-o", "json", ...flags], { env });
    if (result.ending === "exited") return this.redacted(result);
    const detail = `kubectl config view ${describeEnding(result)}. It is ${(await this.kubectl.tool()).description}.`;
    throw new ClusterError("setup", detail, "kubectl does not answer");
  }

  private findPlace(): Promise<Place> {
    this.place ??= this.forgetOnFailure(this.findRoute().then((route) => route.place()));
    return this.place;
  }

  /** The apply may yet write the kubeconfig, so a failure is not remembered. */
  private forgetOnFailure<T>(promise: Promise<T>): Promise<T> {
    return promise.catch((error) => {
      this.route = this.place = undefined;
      throw error;
    });
  }
}
