import type { ApiResource, Cluster } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import { locate, requireKind } from "../cluster/locate.ts";
import { type Diagnostic, listSome, Problem, warning } from "../diagnostics.ts";
import { type App, isParent } from "../inventory/application.ts";
import { formatRef, groupKindOf, groupOf, type KubeObject, type Ref } from "../kube/object/identity.ts";
import { isBuiltIn } from "../kube/object/kinds.ts";
import { isControllersChild } from "../kube/object/server-fields.ts";
import { forEachObject } from "./failures.ts";
import { membersOf } from "./members.ts";

export type Query =
  | { type: "ref"; ref: Ref }
  | { type: "name"; kind: string; namespace: string; name: string }
  | { type: "app"; app: App }
  | { type: "label"; selector: string };

/** The live objects that a query names. Finding none is an error. */
export async function findObjects(cluster: Cluster, query: Query, warnings: Diagnostic[]): Promise<KubeObject[]> {
  if (query.type === "ref") return [await readExisting(cluster, query.ref)];
  if (query.type === "name") {
    const { apiVersion, kind } = await resourceCalled(cluster, query.kind);
    return [await readExisting(cluster, { apiVersion, kind, namespace: query.namespace, name: query.name })];
  }
  if (query.type === "label") return findLabelled(cluster, query.selector, warnings);
  const members = await membersOf(cluster, query.app);
  if (members) return members;
  const { name, namespace } = query.app;
  throw new Problem(
    `The application ${namespace}/${name} was not found`,
    `There is no ConfigMap k8s-app-${name} in ${namespace}.`,
  );
}

export async function readExisting(cluster: Cluster, written: Ref): Promise<KubeObject> {
  const [live] = await forEachObject([{ ref: written }], "read failed", async () => {
    if (!(await cluster.findKind(written))) await requireKind(cluster, written);
    const ref = await locate(cluster, written);
    const found = await cluster.get(ref);
    if (found) return found;
    throw new Problem(
      `${formatRef(ref)} was not found`,
      "It does not exist in the cluster. Check its name and namespace.",
    );
  });
  return live as KubeObject;
}

async function resourceCalled(cluster: Cluster, text: string): Promise<ApiResource> {
  const [name = "", ...parts] = text.toLowerCase().split(".");
  const { found } = await cluster.allKinds((group) => parts.length === 0 || group === parts.join("."));
  const named = found.filter(({ names }) => names.includes(name));
  // As for kubectl, built-in kinds come first.
  const resource = named.length === 1 ? named[0] : named.find(isBuiltIn);
  if (resource) return resource;
  throw named.length > 0
    ? new Problem(`The kind ${text} is ambiguous`, `Write one of ${named.map(groupKindOf).join(", ")}.`)
    : new Problem(`The cluster has no kind ${text}`, "Check the spelling, and that its CRD is installed.");
}

async function findLabelled(cluster: Cluster, labelSelector: string, warnings: Diagnostic[]): Promise<KubeObject[]> {
  const { found, failed } = await cluster.allKinds((group) => group !== "events.k8s.io");
  const kinds = found.filter(
    (resource) =>
      ["list", "patch"].every((verb) => resource.verbs.includes(verb)) &&
      !(resource.kind === "Event" && !groupOf(resource)),
  );
  const namespace = (await cluster.context()).namespace;
  const lists = kinds.map(async (resource) => {
    for (const scope of resource.isNamespaced ? ["", namespace] : [""]) {
      try {
        return await cluster.list(resource, scope, { labelSelector });
      } catch (error) {
        if (!hasCause(error, "forbidden", "unavailable", "webhook down", "kind not served")) throw error;
        if (scope === "") failed.push(groupKindOf(resource));
      }
    }
    return [];
  });
  const objects = (await Promise.all(lists))
    .flat()
    .filter((object) => !isControllersChild(object) && !isParent(object));
  if (failed.length > 0) {
    warnings.push(
      warning(
        `The search for ${labelSelector} was incomplete`,
        `Not listed across the cluster: ${listSome(failed, 10)}.`,
      ),
    );
  }
  if (objects.length === 0)
    throw new Problem(`No object was found with the label ${labelSelector}`, "Nothing was imported.");
  return objects;
}
