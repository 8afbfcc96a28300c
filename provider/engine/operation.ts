import { setMaxListeners } from "node:events";
import type { ApplyOptions } from "../changeset/options.ts";
import type { DesiredRelease } from "../changeset/release.ts";
import type { Cluster, Deletion, Write } from "../cluster/cluster.ts";
import { Inventory, type InventoryEntry } from "../inventory/entry.ts";
import { formatRef, type KubeObject, type Ref } from "../kube/object/identity.ts";
import { ObjectWarnings } from "../kube/object/warnings.ts";
import { debug, info, isLogging } from "../system/log.ts";
import { Cancellation } from "./cancellation.ts";
import type { ClusterContext } from "./context.ts";
import { forEachObject } from "./failures.ts";
import { retrying } from "./retry.ts";

const CLEAN_UP_MS = 15_000;

/** Work on a cluster within a limit in time, which Ctrl-C also ends. Call `close` when it is done. */
export class Deadline {
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private readonly abort = (): void => this.controller.abort();
  private readonly cancellation = new Cancellation(this.controller.signal);
  readonly signal = this.controller.signal;
  readonly cluster: Cluster;
  /** The phase or hook that is under way. Each line of progress starts with it. */
  activity = "";
  /** Takes the resource's masked values out of a line of progress. */
  redact = (text: string): string => text;

  constructor(
    readonly context: ClusterContext,
    private readonly timeoutMs: number,
  ) {
    this.cluster = context.cluster;
    setMaxListeners(0, this.signal);
    this.timer = setTimeout(this.abort, timeoutMs);
    context.stopping.signal.addEventListener("abort", this.abort);
    if (this.isInterrupted) this.abort();
  }

  get isInterrupted(): boolean {
    return this.context.stopping.signal.aborted;
  }

  /** Stops waiting for a read when time is up. */
  race<T>(read: Promise<T>): Promise<T> {
    return this.cancellation.race(read);
  }

  /** One attempt to read an object. */
  read(ref: Ref, seen?: KubeObject): Promise<KubeObject | undefined> {
    return this.race(this.cluster.get(ref, { seen }));
  }

  /** One attempt to write. */
  write(write: Write): Promise<KubeObject> {
    return this.context.writer.write(write, this.signal);
  }

  /** One attempt to delete. Returns the object if it lingers. */
  delete(deletion: Deletion & { reason: string }): Promise<KubeObject | undefined> {
    debug(`deleting ${formatRef(deletion.ref)}: ${deletion.reason}`);
    return this.context.writer.delete(deletion, this.signal);
  }

  /** `ref` names the object in the lines of progress. */
  retry<T>(action: () => Promise<T>, ref?: Ref): Promise<T> {
    const what = ref ? `retrying ${formatRef(ref)}` : "retrying";
    return retrying(this.signal, action, ({ detail }) => this.logProgress(what, detail));
  }

  /** Repeats an action on each item until it has succeeded, and throws the failures together. `step` names it in them. */
  attemptEach<T extends { ref: Ref }, R>(
    items: readonly T[],
    step: string,
    action: (item: T) => Promise<R>,
  ): Promise<R[]> {
    return forEachObject(
      items,
      () => this.describeEnd(step),
      (item) => this.retry(() => action(item), item.ref),
    );
  }

  async attempt<R>(ref: Ref, step: string, action: () => Promise<R>): Promise<R> {
    return (await this.attemptEach([{ ref }], step, action))[0] as R;
  }

  /** Says what is being waited for. `why` may quote the cluster. */
  logProgress(what: string, why: string): void {
    if (isLogging) info([this.activity, what, this.redact(why)].filter(Boolean).join(": "));
  }

  /** "apply failed", "apply timed out after 90s" or "apply was interrupted". */
  describeEnd(step: string): string {
    if (this.isInterrupted) return `${step} was interrupted`;
    return this.signal.aborted ? `${step} timed out after ${this.timeoutMs / 1000}s` : `${step} failed`;
  }

  close(): void {
    clearTimeout(this.timer);
    this.context.stopping.signal.removeEventListener("abort", this.abort);
  }
}

/** One apply or destroy of one resource. However it ends, `inventory` says what exists. */
export class Operation extends Deadline {
  readonly inventory: Inventory;
  readonly warnings = new ObjectWarnings();
  /** The identities of objects that are new to the resource, but were in the cluster before. */
  readonly takenOver = new Set<string>();
  /** Of a chart: the attempt that is under way, and its Secret once that is written. */
  release: DesiredRelease | undefined;
  record: KubeObject | undefined;

  constructor(
    context: ClusterContext,
    public options: ApplyOptions,
    entries: readonly InventoryEntry[],
    timeoutMs: number,
  ) {
    super(context, timeoutMs);
    this.inventory = new Inventory(entries);
  }

  /** Runs what must follow a failure, with time of its own: the failure may be that time is up. Ctrl-C skips it. */
  async cleanUp(action: (late: Operation) => Promise<void>): Promise<void> {
    if (this.isInterrupted) return;
    const { context, options, release, record, redact } = this;
    const late = Object.assign(new Operation(context, options, [], CLEAN_UP_MS), { release, record, redact });
    await action(late).finally(() => late.close());
  }
}
