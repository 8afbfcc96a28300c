import type { Definition } from "../../../schema/types/model.ts";
import { definitionsServed, type OpenApiDocument } from "../../../schema/types/openapi.ts";
import { hasCause } from "../../cluster/error.ts";
import { objectAt, stringify } from "../../kube/object/json.ts";
import { KubectlCluster } from "../../kubectl/cluster.ts";
import type { ConnectionSettings } from "../../kubectl/settings.ts";

const GROUP_VERSION = /^(?:api|apis\/[^/]+)\/[^/]+$/;

/** Every kind that a cluster serves, from its OpenAPI documents. */
export async function fetchDefinitions(settings: ConnectionSettings): Promise<Definition[]> {
  const stop = new AbortController();
  const { api } = new KubectlCluster(settings, stop.signal);
  const fetchDocument = async (path: string): Promise<OpenApiDocument> => {
    try {
      // JSON Schema tools have no exact integers, so a bound of 2^63 becomes a double.
      return JSON.parse(stringify(await api.get(`/openapi/v3/${path}`)));
    } catch (error) {
      // One aggregated API that is down, often metrics, should not cost the user all other kinds.
      if (path === "api/v1" || !hasCause(error, "unavailable", "kind not served")) throw error;
      process.stderr.write(`Warning: the kinds of ${path} are left out. ${error.detail}\n`);
      return {};
    }
  };
  try {
    const paths = Object.keys(objectAt(await api.get("/openapi/v3"), "paths"));
    const groupVersions = paths.filter((path) => GROUP_VERSION.test(path)).sort();
    return definitionsServed(await Promise.all(groupVersions.map(fetchDocument)));
  } finally {
    stop.abort();
    api.close();
  }
}
