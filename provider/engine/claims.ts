import type { Observation, WriteChange } from "../changeset/writes.ts";
import { keyOf, type Ref } from "../kube/object/identity.ts";

/** How a resource's writes have ended. */
export type ClaimOutcome = "written" | "failed";

/** What one resource's plan has found. Terraform plans again just before it applies, in the same process. */
class Claim {
  /** Each declared object's change, by identity, once the server has been asked. */
  readonly previewed = new Map<string, WriteChange>();
  readonly outcome: Promise<ClaimOutcome>;
  /** Only the first call counts. */
  settle: (outcome: ClaimOutcome) => void = () => {};

  /** `declared` has the identity of each of its objects, and whether that is to be written. */
  constructor(readonly declared: Promise<ReadonlyMap<string, boolean>>) {
    this.outcome = new Promise((resolve) => {
      this.settle = resolve;
    });
  }

  /** What the plan has seen of an object. It is given out once, because the first write outdates it. */
  takeObservation(ref: Ref): Observation | undefined {
    const change = this.previewed.get(keyOf(ref));
    if (change) this.previewed.set(keyOf(ref), { ...change, observation: undefined });
    return change?.observation;
  }
}

/** What the resources in one process know of each other. One may be about to delete what another is about to take. */
export class Claims {
  /** The ids of resources whose create has failed. The retry takes their objects over, and deletes none first. */
  readonly failedCreates = new Set<string>();
  /** The identities of the objects that the delete of such a resource has left. Until the retry ends, no state has them. */
  readonly spared = new Set<string>();
  private readonly byOwner = new Map<string, Claim>();
  private readonly leaving = new Map<string, Set<string>>();

  add(owner: string, writes: Promise<readonly WriteChange[]>): Claim {
    const declared = writes
      .catch(() => [])
      .then((all) => new Map(all.map(({ ref, due }) => [keyOf(ref), Boolean(due)])));
    const claim = new Claim(declared);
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

  /** Waits until the other resources that declare an object have written it. Undefined if there are none. */
  async outcomeFor(ref: Ref, owner: string): Promise<ClaimOutcome | undefined> {
    const outcomes = [...this.byOwner].map(async ([claimant, claim]) => {
      const isDue = claimant === owner ? undefined : (await claim.declared).get(keyOf(ref));
      return isDue === undefined ? undefined : isDue ? claim.outcome : "written";
    });
    const all = await Promise.all(outcomes);
    return all.includes("failed") ? "failed" : all.find(Boolean);
  }

  /** Records that a resource plans to give an object up. Returns all that do so far, which later plans add to. */
  addLeaver(ref: Ref, owner: string): ReadonlySet<string> {
    const leavers = this.leaving.get(keyOf(ref)) ?? new Set();
    this.leaving.set(keyOf(ref), leavers.add(owner));
    return leavers;
  }
}
