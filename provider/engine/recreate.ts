import type { ApplyOptions } from "../changeset/options.ts";
import { creationOf, requestFor, type Subject } from "../changeset/request.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { ClusterError, hasCause } from "../cluster/error.ts";
import type { KubeObject } from "../manifest/identity.ts";

/** Throws unless the server would accept the object that is to take a deleted one's place. */
export async function requireReplacement(cluster: Cluster, subject: Subject, options: ApplyOptions): Promise<void> {
  await cluster.dryRun(creationOf(subject, options)).catch((error) => {
    // The old object still holds the name, and perhaps a port or a share of a quota.
    const isOldObjectsDoing = hasCause(error, "exists", "allocated") || String(error).includes("exceeded quota");
    if (!isOldObjectsDoing) throw error;
  });
}

/** A batch's errors are matched to objects by their text. No object is deleted on the strength of that alone. */
export async function confirmRefusal(
  cluster: Cluster,
  subject: Subject,
  live: KubeObject,
  options: ApplyOptions,
): Promise<void> {
  const { write } = requestFor(subject, live, options);
  try {
    if (write) await cluster.dryRun(write, { live, isAlone: true });
  } catch (error) {
    if (hasCause(error, "immutable")) return;
    throw error;
  }
  throw new ClusterError("conflict", "The server refused the update as immutable, and then accepted it in a dry run.");
}
