import { hasCause } from "../cluster/error.ts";
import { uidOf } from "../kube/object/identity.ts";
import { Unknown } from "../plugin/values.ts";
import type { ClusterName, Session } from "./session.ts";
import type { State } from "./state.ts";

/** Whether a value of `cluster` leads away from a resource's objects. A new name for the same cluster does not. */
export async function leavesItsCluster(session: Session, prior: State, name: ClusterName | Unknown): Promise<boolean> {
  if (name === prior.values.cluster) return false;
  if (!(name instanceof Unknown) && session.isClusterKnown(name)) {
    const { cluster, stopping } = await session.connect(name);
    const reads = prior.entries.map(({ ref }) => stopping.race(cluster.get(ref, { view: "metadata" })));
    // The apply may yet create that cluster.
    const found = await Promise.all(reads).catch((error) =>
      hasCause(error, "no kubeconfig yet") ? [] : Promise.reject(error),
    );
    if (found.some((live, index) => live && uidOf(live) === prior.entries[index]?.uid)) return false;
  }
  await requireOwnCluster(session, prior);
  return true;
}

/** Fails the plan of a delete that could not run, because the provider no longer has the cluster's name. */
export async function requireOwnCluster(session: Session, { values }: State): Promise<void> {
  if (session.lacksCluster(values.cluster)) await session.connect(values.cluster);
}

/** Splits NAME@ID. Both may hold an @ of their own. */
export function splitClusterPrefix(session: Session, id: string): { cluster: ClusterName; id: string } {
  const prefixes = [...id.matchAll(/@/g)].map(({ index }) => id.slice(0, index));
  const cluster = prefixes.findLast((name) => !session.lacksCluster(name)) ?? /^[^@/:=]+(?=@)/.exec(id)?.[0];
  return cluster === undefined ? { cluster: null, id } : { cluster, id: id.slice(cluster.length + 1) };
}
