import { setMaxListeners } from "node:events";
import type { Cluster } from "../kubectl/cluster.ts";
import { type KubeObject, keyOf, type Ref } from "../manifest/identity.ts";
import type { Policy } from "./policy.ts";
import { retrying, unlessAborted } from "./retry.ts";
import type { Tracked } from "./tracked.ts";

/** A limit in time, which Ctrl-C also ends. */
export class Deadline {
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private readonly abort = (): void => this.controller.abort();
  readonly signal = this.controller.signal;

  constructor(
    readonly cluster: Cluster,
    private readonly timeoutMs: number,
  ) {
    setMaxListeners(0, this.signal, cluster.stopped);
    this.timer = setTimeout(this.abort, timeoutMs);
    cluster.stopped.addEventListener("abort", this.abort);
    if (cluster.stopped.aborted) this.abort();
  }

  /** One attempt to read an object. */
  read(ref: Ref): Promise<KubeObject | undefined> {
    return unlessAborted(this.signal, this.cluster.reader.read(ref));
  }

  retry<T>(action: () => Promise<T>): Promise<T> {
    return retrying(this.signal, action);
  }

  /** "apply failed", "apply timed out after 90s" or "apply was interrupted". */
  describeEnd(step: string): string {
    if (this.cluster.stopped.aborted) return `${step} was interrupted`;
    return this.signal.aborted ? `${step} timed out after ${this.timeoutMs / 1000}s` : `${step} failed`;
  }

  close(): void {
    clearTimeout(this.timer);
    this.cluster.stopped.removeEventListener("abort", this.abort);
  }
}

/** One apply or destroy. Its records are true at every moment, so it may end at any. */
export class Run extends Deadline {
  private readonly ledger = new Map<string, Tracked>();

  constructor(
    cluster: Cluster,
    readonly policy: Policy,
    prior: readonly Tracked[],
    timeoutMs: number,
  ) {
    super(cluster, timeoutMs);
    for (const record of prior) this.track(record);
  }

  get records(): Tracked[] {
    return [...this.ledger.values()];
  }

  recordOf(ref: Ref): Tracked | undefined {
    return this.ledger.get(keyOf(ref));
  }

  track(record: Tracked): void {
    this.ledger.set(keyOf(record.ref), record);
  }

  forget(ref: Ref): void {
    this.ledger.delete(keyOf(ref));
  }
}
