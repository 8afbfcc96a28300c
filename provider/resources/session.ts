import type { ProviderValues } from "../../schema/provider.ts";
import { Problem } from "../diagnostics.ts";
import type { ContentCache } from "../manifest/declared.ts";
import { isWhollyKnown, known, type Pending } from "../plugin/values.ts";
import type { ClusterSession } from "./cluster-session.ts";

/** One provider block, and all that its resources share, for the life of one process. */
export class Session {
  config: Pending<ProviderValues> | undefined;
  readonly contents: ContentCache = new Map();
  /** The ids of resources that this process has refreshed. The process that applies refreshes none. */
  readonly refreshed = new Set<string>();
  private connected: Promise<ClusterSession> | undefined;

  constructor(readonly stopped: AbortSignal) {}

  /** False while the cluster is still to be created. Nothing may then be asked of any server. */
  isClusterKnown(): boolean {
    return this.config !== undefined && isWhollyKnown(this.config);
  }

  kubectlPath(): string {
    return known(this.config?.kubectl_path) || "kubectl";
  }

  /** Loads the code for talking to a cluster, which most processes never need. */
  async connect(): Promise<ClusterSession> {
    const { config, stopped } = this;
    if (config === undefined || !isWhollyKnown(config)) {
      throw new Problem(
        "The provider's settings are not known yet",
        "They depend on something that this apply creates. Give a data source depends_on on it, or apply that first.",
      );
    }
    this.connected ??= import("./cluster-session.ts").then(({ openCluster }) => openCluster(config, stopped));
    return this.connected;
  }
}
