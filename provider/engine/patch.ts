import { decidePatch, type PatchStep } from "../changeset/patch.ts";
import { decideAnnouncement, type PatchOptions } from "../changeset/patch-marks.ts";
import { type PatchRecord, recordFor } from "../changeset/patch-record.ts";
import { ClusterError, hasCause } from "../cluster/error.ts";
import { locate, requireKind } from "../cluster/locate.ts";
import { listSome } from "../diagnostics.ts";
import { formatRef, isTerminating, type KubeObject, keyOf, type Ref } from "../kube/object/identity.ts";
import { ObjectWarnings } from "../kube/object/warnings.ts";
import { patchOf } from "../kube/patch/documents.ts";
import { fieldsOf, holds } from "../kube/patch/fields.ts";
import { formatPath, type Path } from "../kube/patch/path.ts";
import { checkReady } from "../kube/status/wait-for.ts";
import { debug } from "../system/log.ts";
import type { ClusterContext } from "./context.ts";
import { forEachObject } from "./failures.ts";
import { Deadline } from "./operation.ts";
import { judgeOf } from "./wait/judge.ts";
import { waitFor } from "./wait/wait.ts";

/** One document of a patch, and the object that it is for. */
export interface Wanted {
  /** In `manifests`. */
  key: string;
  ref: Ref;
  document: KubeObject;
  /** Its entry in `manifests`, without drift. */
  shown: string;
}

/** An object that has been patched, or may have been. */
export type Target = Wanted & PatchRecord;

/** After these, a write has certainly not happened, and will not if it is repeated. */
const REFUSALS = ["invalid", "immutable", "denied", "forbidden"] as const;

const WARNINGS = {
  "was recreated since it was patched": "The earlier values were another object's, so it stays as it is.",
  "was not wholly restored": "Someone has changed these fields since they were patched, so they stay as they are.",
  "stays patched":
    "Another k8s_patch holds these fields. If that was a run which died, declare the patch again, apply, and destroy.",
  "does not hold all of its patch": "The server or an admission webhook has stored something else in these fields.",
  "has fields whose earlier value is not known":
    "A run that died, or a resource that was replaced, patched them first. Their values were masked or too large to record on the object, so they cannot be restored.",
  "did not take a change to its patch mark": "Its fields are as they should be.",
};

/** One apply or destroy of one k8s_patch. However it ends, `targets` says what there is to restore. */
export class PatchOperation extends Deadline {
  readonly targets: Map<string, Target>;
  readonly warnings = new ObjectWarnings();
  /** The live objects, whose secrets an error may quote. */
  readonly seen = new Map<string, KubeObject>();

  constructor(
    context: ClusterContext,
    readonly options: PatchOptions & { wait: boolean; failAfterMs?: number },
    targets: readonly Target[],
    timeoutMs: number,
  ) {
    super(context, timeoutMs);
    this.targets = new Map(targets.map((target) => [keyOf(target.ref), target]));
  }

  /** Patches these objects and restores all others. `isResumed` if the last apply failed or died. */
  async apply(wanted: readonly Wanted[], isResumed: boolean): Promise<void> {
    this.activity = "patch";
    await this.announce(wanted.map(({ ref }) => ref).filter((ref) => !this.targets.has(keyOf(ref))));
    const patched = await forEachObject(
      wanted,
      () => this.describeEnd("patch"),
      (one) => this.retry(() => this.patch(one), one.ref),
    );
    const keys = new Set(patched.map(({ ref }) => keyOf(ref)));
    const dropped = [...this.targets.values()].filter(({ ref }) => !keys.has(keyOf(ref)));
    this.activity = "restore";
    await forEachObject(
      dropped,
      () => this.describeEnd("restore"),
      async (target) => {
        if (this.options.restores)
          await this.retry(
            () => this.context.run.inTurn(target.ref, () => this.restore(target, isResumed)),
            target.ref,
          );
        this.targets.delete(keyOf(target.ref));
      },
    );
    this.activity = "patch";
    const awaited = patched.filter(({ isWritten }) => this.options.wait && (isWritten || isResumed));
    await waitFor(
      this,
      awaited.map(({ ref, live }) => ({ ref, live, check: judgeOf(this, { object: live, live }, checkReady) })),
      "ready",
    );
  }

  /** State will not know the objects that an update adds if the run dies, so a mark names them first. */
  private async announce(added: Ref[]): Promise<void> {
    const marked = [...this.targets.values()].find(({ serial }) => serial !== undefined);
    if (!marked || added.length === 0 || !this.options.restores) return;
    const attempt = async (): Promise<void> => {
      const live = await this.readLive(marked.ref);
      const write = live && decideAnnouncement(live, this.options.owner, added);
      await this.carryOut(marked.ref, { write, reason: "the mark", repairs: [], changedSince: [], unknown: [] });
    };
    await forEachObject(
      [marked],
      () => this.describeEnd("patch"),
      ({ ref }) => this.retry(() => this.context.run.inTurn(ref, attempt), ref),
    );
  }

  /** One attempt. A missing object counts as a conflict, so that it is waited for. */
  private async patch(wanted: Wanted): Promise<{ ref: Ref; live: KubeObject; isWritten: boolean }> {
    await this.race(requireKind(this.cluster, wanted.ref));
    const ref = await this.race(locate(this.cluster, wanted.ref));
    return this.context.run.inTurn(ref, async () => {
      const live = await this.readLive(ref);
      if (live === undefined || isTerminating(live)) {
        throw new ClusterError(
          "conflict",
          `It ${live ? "is being deleted" : "does not exist"}, and a patch never creates its target.`,
        );
      }
      const before = this.targets.get(keyOf(ref));
      const step = decidePatch(live, before, wanted.document, this.options);
      const { sent, answered } = step.records as NonNullable<PatchStep["records"]>;
      const stored = await this.carryOut(ref, step).catch((error) => {
        if (!hasCause(error, "conflict", "unknown field", ...REFUSALS))
          this.targets.set(keyOf(ref), { ...wanted, ref, ...sent });
        throw error;
      });
      const record = answered(stored ?? live);
      this.targets.set(keyOf(ref), { ...wanted, ref, ...record });
      const isWritten = step.reason !== "the mark";
      const ignored = fieldsOf(patchOf(wanted.document)).filter(
        (field) => field.asks !== "absence" && !holds(stored ?? live, field),
      );
      if (isWritten)
        this.warn(
          ref,
          "does not hold all of its patch",
          ignored.map(({ path }) => path),
        );
      return { ref, live: stored ?? live, isWritten };
    });
  }

  private async restore(target: Target, isResumed: boolean): Promise<void> {
    const live = await this.readLive(target.ref);
    if (live === undefined) return;
    const step = decidePatch(live, target, undefined, this.options);
    await this.carryOut(target.ref, step).catch((error) => {
      if (!hasCause(error, ...REFUSALS)) throw error;
      // It may refuse a finalizer that returns, and is as good as gone.
      if (isTerminating(live)) return;
      throw new ClusterError(error.cause, `${error.detail}\n\nTo leave it as it is, apply restore = false first.`);
    });
    // Otherwise the holder is the replacement that this very apply has created, or a patch known to be alive.
    if (isResumed) this.warn(target.ref, "stays patched", step.spared);
    const predicate = "was recreated since it was patched";
    if (!recordFor(live, target) && step.reason !== "restore")
      this.warnings.add(target.ref, predicate, WARNINGS[predicate]);
  }

  /** Returns the stored object, if there was a write. */
  private async carryOut(ref: Ref, step: Omit<PatchStep, "replaced" | "spared">): Promise<KubeObject | undefined> {
    const { write, reason, repairs } = step;
    if (write) debug(`patching ${formatRef(ref)}: ${[reason, ...repairs].join(", and ")}`);
    const stored = await (write &&
      this.write(write).catch((error) => {
        // An object that goes between the read and the write is read again.
        if (hasCause(error, "not found")) throw new ClusterError("conflict", error.detail);
        // restore = false must be able to let go of an object that refuses every write.
        if (reason !== "the mark" || !hasCause(error, ...REFUSALS)) throw error;
        const predicate = "did not take a change to its patch mark";
        this.warnings.add(ref, predicate, WARNINGS[predicate], error.detail);
        return undefined;
      }));
    this.warn(ref, "was not wholly restored", step.changedSince);
    this.warn(ref, "has fields whose earlier value is not known", step.unknown);
    return stored;
  }

  private async readLive(ref: Ref): Promise<KubeObject | undefined> {
    const live = await this.read(ref);
    if (live) this.seen.set(keyOf(ref), live);
    return live;
  }

  private warn(ref: Ref, predicate: keyof typeof WARNINGS, paths: Path[]): void {
    if (paths.length > 0) this.warnings.add(ref, predicate, WARNINGS[predicate], listSome(paths.map(formatPath), 20));
  }
}
