import type { Cluster } from "../kubectl/cluster.ts";
import { type ClusterError, hasCause } from "../kubectl/failure.ts";
import type { KubeObject } from "../manifest/identity.ts";
import { requireRecreateConsent } from "./fate.ts";
import type { Policy } from "./policy.ts";
import { marksFor, requestFor } from "./request.ts";
import type { Target } from "./targets.ts";
import { standingOf } from "./tracked.ts";

/** Throws unless the object may be deleted, and the server would then accept its replacement. */
export async function requireRecreation(
  cluster: Cluster,
  policy: Policy,
  target: Target,
  live: KubeObject,
  refusal: ClusterError,
): Promise<void> {
  const { prior } = target;
  const isOwnWork = prior !== undefined && !prior.imported && standingOf(prior, live, policy.owner) === "own";
  requireRecreateConsent(target.ref, isOwnWork, policy, refusal.detail);
  const { object } = requestFor(target, undefined, marksFor(target.prior, undefined, policy), policy);
  await cluster.dryRunCreate(object).catch((error) => {
    // The old object still holds the name, and perhaps a port or a share of a quota.
    const isOldObjectsDoing = hasCause(error, "exists", "allocated") || String(error).includes("exceeded quota");
    if (!isOldObjectsDoing) throw error;
  });
}
