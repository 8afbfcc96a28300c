import type { ManifestValues } from "../../schema/manifest.ts";
import { ClusterContext } from "../engine/context.ts";
import { KubectlCluster } from "../kubectl/cluster.ts";
import type { ConnectionSettings } from "../kubectl/settings.ts";
import type { Pending } from "../plugin/values.ts";
import { FailedCreates } from "./manifest/failed-create.ts";

/** What the resources on one cluster share. */
export class ClusterSession extends ClusterContext<KubectlCluster> {
  readonly failedCreates = new FailedCreates();
  /** The configuration of each resource that has been planned here. A warning about a shared object may quote any of them. */
  readonly configs = new Set<Pending<ManifestValues>>();
}

export function openCluster(settings: ConnectionSettings, stopped: AbortSignal): ClusterSession {
  const cluster = new KubectlCluster(settings, stopped);
  return new ClusterSession(cluster, cluster.writer, stopped);
}
