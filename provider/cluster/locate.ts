import type { Ref, Typed } from "../kube/object/identity.ts";
import { resolveNamespace } from "../kube/object/namespace.ts";
import type { ApiResource, Cluster } from "./cluster.ts";
import { ClusterError } from "./error.ts";

/** Where an object is, given the scope of its kind and the context. A kind that is not served counts as namespaced. */
export async function locate(cluster: Cluster, written: Ref): Promise<Ref> {
  const [resource, { namespace }] = await Promise.all([cluster.findKind(written), cluster.context()]);
  return resolveNamespace(written, { isNamespaced: resource?.isNamespaced, context: namespace });
}

/** The kind in exactly that version. */
export async function requireKind(cluster: Pick<Cluster, "findKind">, typed: Typed): Promise<ApiResource> {
  const found = await cluster.findKind(typed);
  if (found?.apiVersion === typed.apiVersion) return found;
  const hint = found ? `It serves ${found.apiVersion}.` : "Check the spelling, and that its CRD is installed.";
  throw new ClusterError("kind not served", `The cluster has no kind ${typed.kind} in ${typed.apiVersion}. ${hint}`);
}
