import { ClusterError, hasCause } from "../../cluster/error.ts";
import { locate, requireKind } from "../../cluster/locate.ts";
import { listSome } from "../../diagnostics.ts";
import { Deadline } from "../../engine/operation.ts";
import type { PatchRequest } from "../../kube/merge/patch-request.ts";
import {
  isTerminating,
  type KubeObject,
  keyOf,
  type Ref,
  resourceVersionOf,
  uidOf,
} from "../../kube/object/identity.ts";
import { ObjectWarnings } from "../../kube/object/warnings.ts";
import { changeBetween } from "../../kube/patch/change.ts";
import { patchOf } from "../../kube/patch/documents.ts";
import { fieldsOf } from "../../kube/patch/fields.ts";
import { mergePatch } from "../../kube/patch/merge.ts";
import { formatPath, type Path } from "../../kube/patch/path.ts";
import { holds, revise } from "../../kube/patch/revise.ts";
import type { Connected } from "../../lifecycle/connect.ts";
import type { SharedPatches } from "./shared.ts";
import { appliedTo, type Target, type Wanted } from "./state.ts";
import { writeFor } from "./write.ts";

type Warning = [predicate: string, detail: string];

const RECREATED: Warning = [
  "was recreated since it was patched",
  "The earlier values were another object's, so it stays as it is.",
];
const CHANGED_SINCE: Warning = [
  "was not wholly restored",
  "Someone has changed these fields since they were patched, so they stay as they are.",
];
const NOT_STORED: Warning = [
  "does not hold all of its patch",
  "The server or an admission webhook has stored something else in these fields.",
];

/** One apply or destroy of one k8s_patch. However it ends, `targets` says what there is to restore. */
export class PatchOperation extends Deadline {
  readonly targets: Map<string, Target>;
  readonly warnings = new ObjectWarnings();
  /** The live objects, whose secrets an error may quote. */
  readonly seen = new Map<string, KubeObject>();
  /** Writes whose answer was lost, with the resource version that they were for and their expected outcome. */
  private readonly unanswered = new Map<string, { version: string | undefined; forecast: Target }>();

  constructor(
    readonly session: Connected,
    timeoutMs: number,
    private readonly shared: SharedPatches,
    targets: readonly Target[],
    private readonly restores: boolean,
  ) {
    super(session, timeoutMs);
    this.targets = new Map(targets.map((target) => [keyOf(target.ref), target]));
  }

  /** Waits for the object, and patches it. */
  patch(wanted: Wanted): Promise<{ ref: Ref; isWritten: boolean }> {
    return this.retry(async () => {
      await this.race(requireKind(this.cluster, wanted.ref));
      const ref = await this.race(locate(this.cluster, wanted.ref));
      return { ref, isWritten: await this.shared.inTurn(ref, () => this.patchOnce({ ...wanted, ref })) };
    });
  }

  /** Restores an object, if it is still the one that was patched, and forgets it. */
  async release(target: Target): Promise<void> {
    const { ref } = target;
    const restoreOnce = async (): Promise<void> => {
      const live = await this.readLive(ref);
      if (live === undefined) return;
      const applied = appliedTo(live, target);
      if (applied === undefined) return this.warnings.add(ref, ...RECREATED);
      const { request, changedSince } = revise(live, applied, undefined, true);
      try {
        if (request) await this.send(live, request);
      } catch (error) {
        if (!hasCause(error, "invalid", "immutable", "denied", "forbidden")) throw error;
        // It may refuse a finalizer that returns, and is as good as gone.
        if (isTerminating(live)) return;
        throw new ClusterError(error.cause, `${error.detail}\n\nTo leave it as it is, apply restore = false first.`);
      }
      this.warn(ref, CHANGED_SINCE, changedSince);
    };
    if (this.restores) await this.retry(() => this.shared.inTurn(ref, restoreOnce));
    this.targets.delete(keyOf(ref));
  }

  private async patchOnce(wanted: Wanted): Promise<boolean> {
    const { ref, document } = wanted;
    const key = keyOf(ref);
    const live = await this.readLive(ref);
    if (live === undefined || isTerminating(live)) {
      throw new ClusterError(
        "conflict",
        `It ${live ? "is being deleted" : "does not exist"}, and a patch never creates its target.`,
      );
    }
    const patch = patchOf(document);
    const fields = fieldsOf(patch);
    const version = resourceVersionOf(live);
    const lost = this.unanswered.get(key);
    const hasArrived = lost !== undefined && lost.version !== version && fields.every((field) => holds(live, field));
    const applied = appliedTo(live, hasArrived ? lost.forecast : this.targets.get(key));
    const { request, unpatched, changedSince } = revise(live, applied, patch, this.restores);
    const record = (after: KubeObject): Target => ({
      ...wanted,
      uid: uidOf(live),
      change: changeBetween(unpatched, after, fields),
    });

    let stored = live;
    if (request) {
      stored = await this.send(live, request).catch((error) => {
        if (!hasCause(error, "unreachable", "unavailable", "hung", "cancelled")) throw error;
        const forecast = record(mergePatch(unpatched, patch));
        this.unanswered.set(key, { version, forecast });
        // Undoing a write that never arrived changes nothing.
        if (applied === undefined) this.targets.set(key, forecast);
        throw error;
      });
      const ignored = fields.flatMap((field) => (field.asks === "absence" || holds(stored, field) ? [] : [field.path]));
      this.warn(ref, NOT_STORED, ignored);
    }
    this.targets.set(key, record(stored));
    this.warn(ref, CHANGED_SINCE, changedSince);
    return request !== undefined || hasArrived;
  }

  private async readLive(ref: Ref): Promise<KubeObject | undefined> {
    const live = await this.read(ref);
    if (live) this.seen.set(keyOf(ref), live);
    return live;
  }

  private send(live: KubeObject, request: PatchRequest): Promise<KubeObject> {
    return this.write(writeFor(live, request)).catch(notFoundAsConflict) as Promise<KubeObject>;
  }

  private warn(ref: Ref, [predicate, detail]: Warning, paths: Path[]): void {
    if (paths.length > 0) this.warnings.add(ref, predicate, detail, listSome(paths.map(formatPath), 20));
  }
}

/** An object that goes between the read and the write is read again. */
function notFoundAsConflict(error: unknown): never {
  throw hasCause(error, "not found") ? new ClusterError("conflict", error.detail) : error;
}
