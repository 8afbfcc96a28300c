import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { isAmong, type PriorState } from "../changeset/desired.ts";
import type { Observation, WriteChange } from "../changeset/writes.ts";
import type { Diagnostic } from "../diagnostics.ts";
import type { Successor } from "../inventory/private-state.ts";
import { keyOf, type Ref } from "../kube/object/identity.ts";
import { overlap, type Path } from "../kube/patch/path.ts";

const CLAIM_MS = 100;

/**
 * After a failed create, Terraform deletes the resource and creates it again. The delete spares what the create
 * declares and marks it as abandoned. With its entries too, the create carries on where the failed one stopped.
 */
interface Handover {
  prior: PriorState;
  successor: Successor["refs"];
}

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

/**
 * What the resources on one cluster share while one provider process lives.
 *
 * The rule: what is here may spare an object, a request or a repeated warning. Nothing is deleted on its word, and
 * nothing that must outlive the process is kept here alone.
 */
export class Run {
  /** The ids of resources whose create has failed. The retry takes their objects over, and deletes none first. */
  readonly failedCreates = new Set<string>();
  /** The releases of the charts in state. The plan that replaces one is told nothing of it. */
  readonly releases = new Set<string>();
  /** What each resource masks. A warning about a shared object may quote any of them. */
  readonly masks = new Set<{ redact(diagnostics: Diagnostic[]): Diagnostic[] }>();
  private readonly handovers = new Set<Handover>();
  private readonly startedAt = Date.now();
  /** For each custom kind that has been waited for, the versions in which its CRD promises a Ready condition. */
  readonly reportingReady = new Map<string, Promise<string[]>>();
  private readonly byOwner = new Map<string, Claim>();
  private readonly leaving = new Map<string, Set<string>>();
  /** By object and then by resource, the fields that patches have planned. */
  private readonly patched = new Map<string, Map<string, Path[]>>();
  private readonly locks = new Map<string, LimitFunction>();
  private readonly firstToWarn = new Map<string, unknown>();

  claim(owner: string, writes: Promise<readonly WriteChange[]>): Claim {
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

  claimOf(owner: string): Claim | undefined {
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

  leaversOf(ref: Ref): ReadonlySet<string> {
    return this.leaving.get(keyOf(ref)) ?? new Set();
  }

  /**
   * Terraform starts a resource that gives an object up beside the one that takes it, and tells neither of the other.
   * So a removal waits a moment for that one's plan. A run that has gone on for a while with no plan only destroys.
   */
  async letOthersClaim(): Promise<void> {
    const from = this.byOwner.size > 0 ? Date.now() : this.startedAt;
    await sleep(Math.max(0, from + CLAIM_MS - Date.now()));
  }

  handOver(handover: Handover): void {
    if (handover.prior.entries.length > 0) this.handovers.add(handover);
  }

  hasHandover(declared: readonly Ref[]): boolean {
    const isDeclared = isAmong(declared);
    return [...this.handovers].some(({ prior }) => prior.entries.some(({ ref }) => isDeclared(ref)));
  }

  /** What the delete before a create has left for it. Declaring the same tells the retry from a resource that shares. */
  takeHandover({ refs, release }: Successor): PriorState | undefined {
    const isDeclared = isAmong(refs === "unknown" ? [] : refs);
    const found = [...this.handovers].find(({ prior, successor }) => {
      if (release !== undefined && release === prior.options.release) return true;
      if (successor === "unknown") return prior.entries.some(({ ref }) => isDeclared(ref));
      return successor.length === refs.length && successor.every(isDeclared);
    });
    if (found) this.handovers.delete(found);
    return found?.prior;
  }

  /** Records the fields that a patch plans to set. Returns those that another patch has planned too. */
  claimFields(owner: string, ref: Ref, paths: Path[]): Path[] {
    const claims = this.patched.get(keyOf(ref)) ?? new Map<string, Path[]>();
    this.patched.set(keyOf(ref), claims.set(owner, paths));
    const others = [...claims].flatMap(([id, theirs]) => (id === owner ? [] : theirs));
    return paths.filter((path) => others.some((other) => overlap(path, other)));
  }

  /** Resources that write one object take turns. At once, all but one would meet a conflict and start again. */
  inTurn<T>(ref: Ref, action: () => Promise<T>): Promise<T> {
    const lock = this.locks.get(keyOf(ref)) ?? pLimit(1);
    this.locks.set(keyOf(ref), lock);
    return lock(action);
  }

  /** For a warning that holds for all resources alike: true for the first caller to ask, and for no other. */
  isFirstToWarn(topic: string, caller: unknown): boolean {
    if (!this.firstToWarn.has(topic)) this.firstToWarn.set(topic, caller);
    return this.firstToWarn.get(topic) === caller;
  }
}
