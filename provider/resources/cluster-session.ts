import type { ProviderValues } from "../../schema/provider.ts";
import { ClusterContext } from "../engine/context.ts";
import { KubectlCluster } from "../kubectl/cluster.ts";
import { FailedCreates } from "./manifest/failed-create.ts";
import { settingsOf } from "./provider-settings.ts";

/** What the resources on one cluster share. */
export class ClusterSession extends ClusterContext<KubectlCluster> {
  readonly failedCreates = new FailedCreates();
}

export function openCluster(config: ProviderValues, stopped: AbortSignal): ClusterSession {
  return new ClusterSession(new KubectlCluster(settingsOf(config), stopped), stopped);
}
