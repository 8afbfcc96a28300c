import type { ObjectsValues } from "../../schema/object.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { requireKind } from "../cluster/locate.ts";
import { Problem } from "../diagnostics.ts";
import { forEachObject } from "../engine/failures.ts";
import { type KubeObject, refOf } from "../kube/object/identity.ts";
import type { Session } from "../lifecycle/session.ts";
import type { DataSource } from "../plugin/api.ts";
import { known } from "../plugin/values.ts";
import { publicPartOf } from "./object.ts";

export function createObjectsSource(session: Session): DataSource<ObjectsValues> {
  return {
    validate(config) {
      const empty = (["api_version", "kind"] as const).find((name) => config[name] === "");
      if (empty) throw new Problem(`${empty} is empty`, "A list of objects needs api_version and kind.");
      if (known(config.namespace) && known(config.all_namespaces)) {
        throw new Problem("namespace and all_namespaces conflict", "Set only one.");
      }
    },

    async read(config) {
      const { cluster, stopping } = await session.connect(config.cluster);
      const ref = { apiVersion: config.api_version, kind: config.kind, namespace: config.namespace ?? "", name: "" };
      const [objects = []] = await forEachObject([{ ref }], "list failed", () => stopping.race(list(cluster, config)));
      return { values: { ...config, objects: objects.sort(byNamespaceAndName).map(publicPartOf) } };
    },
  };
}

async function list(cluster: Cluster, config: ObjectsValues): Promise<KubeObject[]> {
  const typed = { apiVersion: config.api_version, kind: config.kind };
  const resource = (await cluster.findKind(typed)) ?? (await requireKind(cluster, typed));
  const namespace = config.all_namespaces ? "" : config.namespace || (await cluster.context()).namespace;
  const query = { labelSelector: config.label_selector ?? "", fieldSelector: config.field_selector ?? "" };
  return cluster.list(resource, namespace, query);
}

/** The server's order is that of "namespace/name", which puts "a-b" before "a". */
function byNamespaceAndName(first: KubeObject, second: KubeObject): number {
  const [a, b] = [refOf(first), refOf(second)];
  return (a.namespace === b.namespace ? a.name < b.name : a.namespace < b.namespace) ? -1 : 1;
}
