import { announceUntried } from "../changeset/announce.ts";
import type { Changeset } from "../changeset/changeset.ts";
import { mayBeRecreated } from "../changeset/consent.ts";
import type { PriorState } from "../changeset/desired.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { creationOf, requestFor } from "../changeset/request.ts";
import { decideWrite, type Observation, type WriteChange } from "../changeset/writes.ts";
import { ClusterError, hasCause } from "../cluster/error.ts";
import { requireKind } from "../cluster/locate.ts";
import { groupKindOf, groupOf } from "../kube/object/identity.ts";
import { textAt } from "../kube/object/json.ts";
import { API_SERVICE, isBuiltIn, isKind, kindDefinedBy } from "../kube/object/kinds.ts";
import { holdersOf } from "../kube/object/marks.ts";
import { ObjectWarnings } from "../kube/object/warnings.ts";
import type { ClusterContext } from "./context.ts";
import { observeDeclared } from "./observe.ts";
import { requireReplacement } from "./recreate.ts";

/** The dry runs of one plan. */
export class DryRuns {
  readonly warnings = new ObjectWarnings();
  /** The kinds and groups of which the same apply changes what the server knows. */
  private readonly redefined: Set<unknown>;
  /** They may cure any refusal, as by deleting an object whose immutable field changes. */
  private readonly hasPreHooks: boolean;
  private readonly options: ApplyOptions;

  constructor(
    private readonly context: ClusterContext,
    { writes, steps, goal }: Changeset,
    private readonly prior: PriorState,
  ) {
    this.options = goal.options;
    this.hasPreHooks = steps.some(({ type }) => type === "reread");
    const changing = writes.filter(({ action }) => action !== "none").map(({ object }) => object);
    this.redefined = new Set(
      changing.map((one) => kindDefinedBy(one) ?? (isKind(one, API_SERVICE) && textAt(one, "spec", "group"))),
    );
  }

  /** The change as it stands once the server has been asked. */
  async run(expected: WriteChange): Promise<WriteChange> {
    if (expected.due === undefined) return expected;
    const { options } = this;
    let change = expected;
    try {
      await requireKind(this.context.cluster, change.ref);
      // A create that passes also shows that the object does not exist, which saves the read.
      const created = change.entry ? undefined : await this.tryCreate(change).catch((error: Error) => error);
      if (created && !(created instanceof Error)) return created;
      const observation = await observeDeclared(this.context, change, options, "plan");
      change = decideWrite(change, observation, options);
      if (created && !observation.live) throw created;
      if (change.action === "create" && !observation.live) return await this.tryCreate(change);
      if (change.action === "update" || change.action === "adopt") return await this.tryUpdate(change, observation);
    } catch (error) {
      this.judge(change, error);
      const mayExist = change.action === "create" && !change.observation && !hasCause(error, "kind not served");
      if (mayExist) announceUntried(this.warnings, change, options);
    }
    return change;
  }

  private async tryCreate(change: WriteChange): Promise<WriteChange> {
    const { options } = this;
    await this.context.cluster.dryRun(creationOf(change, options));
    return decideWrite(change, { live: undefined, isTried: true }, options);
  }

  private async tryUpdate(change: WriteChange, observation: Observation): Promise<WriteChange> {
    const { cluster } = this.context;
    const { options } = this;
    const { live } = observation;
    const { write } = requestFor(change, live, options);
    try {
      if (write) await cluster.dryRun(write);
      return decideWrite(change, { ...observation, isTried: true }, options);
    } catch (error) {
      // A resource that replaces another finds the old objects gone, or its own, by the time it is applied.
      const isReplaced = this.prior.isNew && holdersOf(live).length > 0;
      const isLeftToHooks = this.hasPreHooks && !mayBeRecreated(change.ref, change.entry, options.deletion);
      if (hasCause(error, "immutable") && (isReplaced || isLeftToHooks)) {
        this.doubt(change, error);
        return change;
      }
      if (!hasCause(error, "immutable")) throw error;
      const recreation = decideWrite(change, { ...observation, immutable: error.detail }, options);
      await requireReplacement(cluster, recreation, options).catch((refusal) => this.judge(change, refusal));
      return recreation;
    }
  }

  /** Throws if nothing that the same apply does could make the server accept the object. */
  private judge(change: WriteChange, error: unknown): void {
    const { ref } = change;
    if (!(error instanceof ClusterError) || hasCause(error, "setup", "unreachable", "unauthorized", "cancelled")) {
      throw error;
    }
    if (hasCause(error, "forbidden")) {
      const detail =
        "A dry run takes the rights of the write itself, which these credentials lack. So validation was skipped, here and wherever else that holds.";
      if (this.context.run.isFirstToWarn("dry run forbidden", this))
        this.warnings.add(ref, "was not validated", detail);
    } else if (this.redefined.has(groupKindOf(ref)) || this.redefined.has(groupOf(ref))) {
      if (hasCause(error, "unknown field", "invalid", "denied")) this.doubt(change, error);
    } else if (hasCause(error, "unknown field", "kind not served") && isBuiltIn(ref)) {
      throw error;
    } else if (hasCause(error, "invalid", "immutable", "field conflict")) {
      if (!this.hasPreHooks) throw error;
      this.doubt(change, error);
    } else if (!hasCause(error, "missing prerequisite", "missing role", "terminating", "exists", "conflict")) {
      this.doubt(change, error);
    }
  }

  private doubt({ ref }: WriteChange, error: ClusterError): void {
    const detail =
      "The server does not accept it now. The apply fails, unless something that it does first cures this.";
    this.warnings.add(ref, "did not pass the dry run", detail, error.detail);
  }
}
