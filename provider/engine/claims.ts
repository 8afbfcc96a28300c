import { keyOf, type Ref } from "../manifest/identity.ts";

/** What one resource's plan has declared. Terraform plans again just before it applies, in the same process. */
export interface Claim {
  /** The identities of its objects. */
  declared: Promise<ReadonlySet<string>>;
  /** Those whose documents have passed a dry run. */
  validated: Set<string>;
}

/** Terraform applies resources side by side, so one may be about to delete what another is about to take over. */
export class Claims {
  private readonly byOwner = new Map<string, Claim>();

  add(owner: string, objects: Promise<readonly { ref: Ref }[]>): Claim {
    const declared = objects.catch(() => []).then((all) => new Set(all.map(({ ref }) => keyOf(ref))));
    const claim = { declared, validated: new Set<string>() };
    this.byOwner.set(owner, claim);
    return claim;
  }

  /** A create that resumes a failed one takes that one's id. */
  transfer(from: string, to: string): void {
    const claim = this.byOwner.get(from);
    this.byOwner.delete(from);
    if (claim) this.byOwner.set(to, claim);
  }

  of(owner: string): Claim | undefined {
    return this.byOwner.get(owner);
  }

  async isClaimedByAnother(ref: Ref, owner: string): Promise<boolean> {
    const others = [...this.byOwner].filter(([claimant]) => claimant !== owner);
    return (await Promise.all(others.map(([, { declared }]) => declared))).some((keys) => keys.has(keyOf(ref)));
  }
}
