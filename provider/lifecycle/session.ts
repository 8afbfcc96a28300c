import type { ConnectionValues, ProviderValues, RegistryValues } from "../../schema/provider.ts";
import { type Diagnostic, listSome, Problem } from "../diagnostics.ts";
import type { ConnectionSettings } from "../kubectl/settings.ts";
import { entriesOf, isWhollyKnown, known, type Pending, Unknown } from "../plugin/values.ts";
import type { Connected } from "./connect.ts";
import { ignoredVariables, settingsOf, settingsOfEntry } from "./provider-settings.ts";

/** The value of a `cluster` argument. Null is the cluster of the provider block itself. */
export type ClusterName = string | null;

/** One provider block, and all that its resources share, for the life of one process. */
export class Session {
  private config: Pending<ProviderValues> | undefined;
  private own: ConnectionValues | undefined;
  /** Undefined while not even their names are known. */
  private entries: Map<string, ConnectionValues | null | Unknown> | undefined;
  private readonly connected = new Map<ClusterName, Promise<Connected>>();

  constructor(readonly stopped: AbortSignal) {}

  /** Returns warnings. */
  configure(config: Pending<ProviderValues>): Diagnostic[] {
    const { clusters, helm_path, registries, ...connection } = config;
    this.config = config;
    this.own = isWhollyKnown<ConnectionValues>(connection) ? connection : undefined;
    this.entries = entriesOf(clusters ?? {});
    return this.own ? ignoredVariables(this.own, process.env) : [];
  }

  /** False in the process that only validates. */
  get isConfigured(): boolean {
    return this.config !== undefined;
  }

  /** False while the cluster is still to be created. Nothing may then be asked of its server. */
  isClusterKnown(name: ClusterName | Unknown): boolean {
    if (name === null) return this.own !== undefined;
    if (name instanceof Unknown || this.entries === undefined) return false;
    return !(this.entries.get(name) instanceof Unknown || this.config?.kubectl_path instanceof Unknown);
  }

  /** Whether `clusters` definitely has no such entry. Stored state may hold a name that has been changed since. */
  lacksCluster(name: ClusterName): boolean {
    return name !== null && this.entries?.has(name) === false;
  }

  kubectlPath(): string {
    return known(this.config?.kubectl_path) || "kubectl";
  }

  /** Undefined while it is unknown. */
  helmPath(): string | undefined {
    const path = this.config?.helm_path;
    return path instanceof Unknown ? undefined : path || "helm";
  }

  /** Undefined while they are unknown. */
  registries(): RegistryValues[] | undefined {
    const entries = this.config?.registries ?? [];
    return known(entries)?.filter((entry) => entry !== null);
  }

  /** Loads the code for talking to a cluster, which most processes never need. Clusters share nothing. */
  async connect(name: ClusterName): Promise<Connected> {
    const settings = this.settingsFor(name);
    const connected =
      this.connected.get(name) ?? import("./connect.ts").then(({ openCluster }) => openCluster(settings, this.stopped));
    this.connected.set(name, connected);
    return connected;
  }

  /** Starts kubectl while Terraform is still talking. A failure shows when the cluster is needed. */
  warmUp(name: ClusterName | Unknown): void {
    if (name instanceof Unknown || !this.isClusterKnown(name)) return;
    this.connect(name)
      .then(({ cluster }) => cluster.api.open())
      .catch(() => {});
  }

  private settingsFor(name: ClusterName): ConnectionSettings {
    if (this.lacksCluster(name)) {
      const names = [...(this.entries?.keys() ?? [])].map((one) => JSON.stringify(one));
      throw new Problem(
        `The provider has no cluster ${JSON.stringify(name)}`,
        `Its clusters argument has ${listSome(names, 20) || "no entries"}. An entry must stay until its resources are destroyed.`,
      );
    }
    if (name === null && this.own) return settingsOf(this.own, process.env);
    if (name === null || !this.isClusterKnown(name)) {
      throw new Problem(
        `${name === null ? "The provider's settings" : `The settings of the cluster "${name}"`} are not known yet`,
        "They depend on something that this apply creates. Give a data source depends_on on it, or apply that first.",
      );
    }
    return { kubectlPath: this.kubectlPath(), ...settingsOfEntry(name, known(this.entries?.get(name)) ?? null) };
  }
}
