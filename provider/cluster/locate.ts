import type { Ref, Typed } from "../kube/object/identity.ts";
import { resolveNamespace } from "../kube/object/namespace.ts";
import type { Cluster } from "./cluster.ts";

/** Where an object is, given the scope of its kind and the context. A kind that is not served counts as namespaced. */
export async function locate(cluster: Cluster, written: Ref): Promise<Ref> {
  const [resource, context] = await Promise.all([cluster.findKind(written), cluster.defaultNamespace()]);
  return resolveNamespace(written, { isNamespaced: resource?.isNamespaced, context });
}

/** Call when a kind that was missing may have come since. */
export async function forgetKindsUnlessServed(cluster: Cluster, typed: Typed): Promise<void> {
  if (!(await cluster.findKind(typed))) cluster.forgetKinds();
}
