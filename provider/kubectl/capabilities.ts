import { ClusterError, hasCause } from "../cluster/error.ts";
import { listAt, textAt } from "../kube/object/json.ts";
import type { Api } from "./api.ts";

interface Capabilities {
  version: string;
  /** Sorted, as `group/version` and `group/version/Kind`. As in Helm, the kinds of subresources count. */
  apiVersions: string[];
  /** The group versions whose kinds could not be read. */
  failed: string[];
}

/** Asks afresh each time, because the same apply may have added a CRD. */
export async function readCapabilities(api: Api): Promise<Capabilities> {
  const [about, list] = await Promise.all([api.get("/version"), api.get("/apis")]);
  const version = textAt(about, "gitVersion");
  if (version === undefined) {
    throw new ClusterError(
      "unreachable",
      "It names no version.",
      "The address does not lead to a Kubernetes API server",
    );
  }
  const groupVersions = listAt(list, "groups")
    .flatMap((group) => listAt(group, "versions"))
    .flatMap((one) => textAt(one, "groupVersion") ?? []);
  const failed: string[] = [];
  const served = ["v1", ...groupVersions].map(async (name) => {
    const answer = await api.get(name === "v1" ? "/api/v1" : `/apis/${name}`).catch((error) => {
      if (name === "v1" || !hasCause(error, "unavailable", "forbidden", "kind not served")) throw error;
      // A group that answers 404 has just lost its last CRD.
      if (error.cause !== "kind not served") failed.push(name);
      return {};
    });
    return [name, ...listAt(answer, "resources").map((resource) => `${name}/${textAt(resource, "kind")}`)];
  });
  return { version, apiVersions: [...new Set((await Promise.all(served)).flat())].sort(), failed: failed.sort() };
}
