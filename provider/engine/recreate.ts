import type { ApplyOptions } from "../changeset/options.ts";
import { creationOf, type Subject } from "../changeset/request.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";

/** Throws unless the server would accept the object that is to take a deleted one's place. */
export async function requireReplacement(cluster: Cluster, subject: Subject, options: ApplyOptions): Promise<void> {
  await cluster.dryRun(creationOf(subject, options)).catch((error) => {
    // The old object still holds the name, and perhaps a port or a share of a quota.
    const isOldObjectsDoing = hasCause(error, "exists", "allocated") || String(error).includes("exceeded quota");
    if (!isOldObjectsDoing) throw error;
  });
}
