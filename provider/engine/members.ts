import type { Cluster } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import { requireKind } from "../cluster/locate.ts";
import {
  type App,
  appIdOf,
  appOfParent,
  ID_LABEL,
  type MemberScope,
  parentRefOf,
  scopeOfParent,
} from "../inventory/application.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { holdersOf, PART_OF } from "../kube/object/marks.ts";
import { isControllersChild } from "../kube/object/server-fields.ts";

/** The objects that carry an application's label, or undefined if it has no parent. */
export async function membersOf(cluster: Cluster, app: App): Promise<KubeObject[] | undefined> {
  const parent = await cluster.get(parentRefOf(app));
  return parent && membersWithin(cluster, app, scopeOfParent(app, parent));
}

export async function membersWithin(cluster: Cluster, app: App, scope: MemberScope): Promise<KubeObject[]> {
  const labelSelector = `${PART_OF}=${appIdOf(app)}`;
  const lists = scope.kinds.map(async (groupKind) => {
    const [kind = "", ...group] = groupKind.split(".");
    const resource = await cluster.findKind({ apiVersion: `${group.join(".")}/`, kind });
    if (resource === undefined) return [];
    const namespaces = resource.isNamespaced ? [app.namespace, ...scope.namespaces] : [""];
    const list = (namespace: string): Promise<KubeObject[]> =>
      cluster.list(resource, namespace, { labelSelector }).catch((error) => {
        // Its CRD has just been deleted.
        if (hasCause(error, "kind not served")) return [];
        throw error;
      });
    return (await Promise.all(namespaces.map(list))).flat();
  });
  // Controllers copy the label: to a Service's Endpoints, for one.
  return (await Promise.all(lists))
    .flat()
    .filter((object) => holdersOf(object).length > 0 && !isControllersChild(object));
}

/** The application with an ApplySet id. Its parent is sought in all namespaces or, if that is refused, in `namespace`. */
export async function applicationWithId(cluster: Cluster, id: string, namespace: string): Promise<App | undefined> {
  const configMaps = await requireKind(cluster, { apiVersion: "v1", kind: "ConfigMap" });
  const list = (within: string): Promise<KubeObject[]> =>
    cluster.list(configMaps, within, { labelSelector: `${ID_LABEL}=${id}` });
  const [parent] = await list("")
    .catch(() => list(namespace))
    .catch(() => []);
  return parent && appOfParent(parent);
}
