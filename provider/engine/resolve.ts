import { type Changeset, computeChangeset } from "../changeset/changeset.ts";
import { requirePruneConsent } from "../changeset/consent.ts";
import { type DesiredState, type PriorState, resolveDesired, scopesDefinedIn } from "../changeset/desired.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import { groupKindOf } from "../kube/object/identity.ts";

/** The changeset, with the objects' identities as far as the cluster can tell the scope of their kinds yet. */
export async function changesetIn(cluster: Cluster, desired: DesiredState, prior: PriorState): Promise<Changeset> {
  const defined = scopesDefinedIn(desired.declared);
  const kinds = new Map([...desired.declared.values()].map(({ object }) => [groupKindOf(object), object]));
  const scopes = new Map<string, boolean>();
  const lookUps = [...kinds].map(async ([kind, object]) => {
    if (defined.has(kind)) return;
    const resource = await cluster.findKind(object).catch((error) => {
      // The same apply may bring the aggregated API up.
      if (!hasCause(error, "unavailable")) throw error;
    });
    if (resource) scopes.set(kind, resource.isNamespaced);
  });
  await Promise.all(lookUps);
  const objects = resolveDesired(desired, prior, { scopes, contextNamespace: (await cluster.context()).namespace });
  const changeset = computeChangeset(objects, prior, desired);
  requirePruneConsent(changeset.removals, desired.options.deletion);
  return changeset;
}
