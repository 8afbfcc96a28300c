import { ClusterContext } from "../engine/context.ts";
import { KubectlCluster } from "../kubectl/cluster.ts";
import type { ConnectionSettings } from "../kubectl/settings.ts";
import { FailedCreates } from "./manifest/failed-create.ts";

/** What the resources on one cluster share. */
export class ClusterSession extends ClusterContext<KubectlCluster> {
  readonly failedCreates = new FailedCreates();
}

export function openCluster(settings: ConnectionSettings, stopped: AbortSignal): ClusterSession {
  return new ClusterSession(new KubectlCluster(settings, stopped), stopped);
}
