import { setMaxListeners } from "node:events";
import type { ProviderValues } from "../../schema/provider.ts";
import { Problem } from "../diagnostics.ts";
import type { Cluster } from "../kubectl/cluster.ts";
import { isWhollyKnown, known, type Pending } from "../plugin/values.ts";
import { settingsOf } from "./provider-settings.ts";

/** One provider block, for the life of one process. */
export interface Session {
  config: Pending<ProviderValues> | undefined;
  stopped: AbortSignal;
  cluster?: Promise<Cluster>;
  /** The ids of resources that this process has refreshed. The process that applies refreshes none. */
  refreshed: Set<string>;
}

/** False while the cluster is still to be created. Nothing may then be asked of any server. */
export function isClusterKnown({ config }: Session): boolean {
  return config !== undefined && isWhollyKnown(config);
}

export function kubectlPathOf({ config }: Session): string {
  return known(config?.kubectl_path) || "kubectl";
}

export async function clusterOf(session: Session): Promise<Cluster> {
  const { config, stopped } = session;
  if (config === undefined || !isWhollyKnown(config)) {
    throw new Problem(
      "The provider's settings are not known yet",
      "They depend on something that this apply creates. Give a data source depends_on on it, or apply that first.",
    );
  }
  const settings = settingsOf(config);
  setMaxListeners(0, stopped);
  session.cluster ??= import("../kubectl/cluster.ts").then(({ Cluster }) => new Cluster(settings, stopped));
  return session.cluster;
}
