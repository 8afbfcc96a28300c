import { announce } from "../changeset/announce.ts";
import { type Changeset, computeChangeset } from "../changeset/changeset.ts";
import type { DesiredState, PriorState } from "../changeset/desired.ts";
import { creationOf, requestFor } from "../changeset/request.ts";
import { decideWrite, type WriteChange } from "../changeset/writes.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { ClusterError, hasCause } from "../cluster/error.ts";
import type { Diagnostic } from "../diagnostics.ts";
import { groupKindOf, groupOf, keyOf } from "../manifest/identity.ts";
import { textAt } from "../manifest/json.ts";
import { API_SERVICE, isBuiltIn, isKind, kindDefinedBy } from "../manifest/kinds.ts";
import { marksOf } from "../manifest/marks.ts";
import { ObjectWarnings } from "../manifest/warnings.ts";
import type { Claim } from "./claims.ts";
import type { ClusterContext } from "./context.ts";
import { forEachObject } from "./failures.ts";
import { requireReplacement } from "./recreate.ts";
import { resolveIn } from "./resolve.ts";

export interface Preview {
  changeset: Changeset;
  warnings: Diagnostic[];
}

/** Works out the changeset, and asks the server what it would make of each write. Writes nothing, and throws errors. */
export async function preview(context: ClusterContext, desired: DesiredState, prior: PriorState): Promise<Preview> {
  const { cluster, stopping, claims } = context;
  const { options } = desired;
  const resolving = stopping.race(resolveIn(cluster, desired, prior));
  const claim = claims.add(options.owner, resolving);
  const [objects] = await Promise.all([resolving, cluster.prepareToWrite()]);
  const { writes: expected, removals } = computeChangeset(objects, prior, options);

  const trial = new Trial(cluster, desired, prior, expected, claim);
  const writes = await forEachObject(expected, "the dry run failed", (change) => stopping.race(trial.run(change)));
  const changeset = { writes, removals };
  return { changeset, warnings: [...announce(changeset, options), ...trial.warnings.diagnostics()] };
}

/** The dry runs of one plan. */
class Trial {
  readonly warnings = new ObjectWarnings();
  /** The kinds and groups of which the same apply changes what the server knows. */
  private readonly redefined: Set<unknown>;

  constructor(
    private readonly cluster: Cluster,
    private readonly desired: DesiredState,
    private readonly prior: PriorState,
    writes: readonly WriteChange[],
    private readonly claim: Claim,
  ) {
    const changing = writes.filter(({ action }) => action !== "none").map(({ object }) => object);
    this.redefined = new Set(
      changing.map((one) => kindDefinedBy(one) ?? (isKind(one, API_SERVICE) && textAt(one, "spec", "group"))),
    );
  }

  /** The change as it stands once the server has been asked. */
  async run(expected: WriteChange): Promise<WriteChange> {
    if (expected.due === undefined) return expected;
    const { cluster } = this;
    const { options } = this.desired;
    let change = expected;
    try {
      await cluster.requireKind(change.ref);
      // A create that passes also shows that the object does not exist, which saves the read.
      const refusal = change.entry ? undefined : await this.tryCreate(change).catch((error: Error) => error);
      const live = change.entry || refusal ? await cluster.read(change.ref) : undefined;
      change = decideWrite(change, { live }, options);
      if (refusal && !live) throw refusal;
      if (change.action === "create" && change.entry && !live) await this.tryCreate(change);
      if (change.action === "update" || change.action === "adopt") change = await this.tryUpdate(change);
    } catch (error) {
      this.judge(change, error);
    }
    return change;
  }

  private async tryCreate(change: WriteChange): Promise<undefined> {
    await this.cluster.dryRun(creationOf(change, this.desired.options));
    this.claim.validated.add(keyOf(change.ref));
  }

  private async tryUpdate(change: WriteChange): Promise<WriteChange> {
    const { options } = this.desired;
    const live = change.observation?.live;
    const { write, preparations } = requestFor(change, live, options);
    if (write === undefined) return change;
    try {
      await this.cluster.dryRun(write, live);
      this.claim.validated.add(keyOf(change.ref));
      return change;
    } catch (error) {
      // The real apply first tells kubectl which fields have left. This merge still had them.
      const isBlind = hasCause(error, "invalid") && preparations.some(({ verb }) => verb === "set-last-applied");
      // A resource that replaces another finds the old objects gone, or its own, by the time it is applied.
      const mayBeGone = hasCause(error, "immutable") && this.prior.isNew && marksOf(live).owner !== undefined;
      if (isBlind || mayBeGone) {
        this.doubt(change, error);
        return change;
      }
      if (!hasCause(error, "immutable")) throw error;
      const recreation = decideWrite(change, { live, immutable: error.detail }, options);
      await requireReplacement(this.cluster, recreation, options).catch((refusal) => this.judge(change, refusal));
      return recreation;
    }
  }

  /** Throws if nothing that the same apply does could make the server accept the object. */
  private judge(change: WriteChange, error: unknown): void {
    const { ref } = change;
    if (!(error instanceof ClusterError) || hasCause(error, "setup", "unreachable", "unauthorized", "cancelled")) {
      throw error;
    }
    if (this.redefined.has(groupKindOf(ref)) || this.redefined.has(groupOf(ref))) {
      if (hasCause(error, "unknown field", "invalid")) this.doubt(change, error);
      return;
    }
    if (hasCause(error, "unknown field", "kind not served") && isBuiltIn(ref)) throw error;
    if (hasCause(error, "invalid", "immutable", "field conflict")) throw error;
    if (!hasCause(error, "missing prerequisite", "forbidden", "terminating", "exists", "conflict")) {
      this.doubt(change, error);
    }
  }

  private doubt({ ref }: WriteChange, error: ClusterError): void {
    const detail =
      "The server does not accept it now. The apply fails, unless something that it does first cures this.";
    this.warnings.add(ref, "did not pass the dry run", detail, error.detail);
  }
}
