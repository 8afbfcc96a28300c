import { keyOf, type Ref } from "../manifest/identity.ts";

/**
 * The objects that resources have planned in this process. Terraform applies resources side by side, so one may be
 * about to delete what another is about to take over.
 */
const claimants = new Map<string, Set<string>>();
const resolving = new Set<Promise<unknown>>();

export function claim(owner: string, refs: Promise<Ref[]>): void {
  const done = refs
    .then((resolved) => {
      for (const key of resolved.map(keyOf)) claimants.set(key, (claimants.get(key) ?? new Set()).add(owner));
    })
    .catch(() => {})
    .finally(() => resolving.delete(done));
  resolving.add(done);
}

export async function isClaimedByAnother(ref: Ref, owner: string): Promise<boolean> {
  await Promise.all(resolving);
  return [...(claimants.get(keyOf(ref)) ?? [])].some((claimant) => claimant !== owner);
}
