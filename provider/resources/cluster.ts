import type { ClusterValues } from "../../schema/cluster.ts";
import { listSome, warning } from "../diagnostics.ts";
import { readCapabilities } from "../kubectl/capabilities.ts";
import type { Session } from "../lifecycle/session.ts";
import type { DataSource } from "../plugin/api.ts";

export function createClusterSource(session: Session): DataSource<ClusterValues> {
  return {
    validate() {},

    async read(config) {
      const { cluster, stopping } = await session.connect(config.cluster);
      const { version, apiVersions, failed } = await stopping.race(readCapabilities(cluster.api));
      const detail = "Its APIService is down, or may not be read. So api_versions lacks its kinds.";
      return {
        values: { ...config, version, api_versions: apiVersions, host: await cluster.connection.server() },
        diagnostics: failed.length > 0 ? [warning(`${listSome(failed)} did not answer`, detail)] : [],
      };
    },
  };
}
