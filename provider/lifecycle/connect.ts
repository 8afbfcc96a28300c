import { ClusterContext } from "../engine/context.ts";
import { KubectlCluster } from "../kubectl/cluster.ts";
import type { ConnectionSettings } from "../kubectl/settings.ts";

export type Connected = ClusterContext<KubectlCluster>;

export function openCluster(settings: ConnectionSettings, stopped: AbortSignal): Connected {
  const cluster = new KubectlCluster(settings, stopped);
  return new ClusterContext(cluster, cluster.writer, stopped);
}
