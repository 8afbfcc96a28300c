import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { Cluster } from "../cluster/cluster.ts";
import { Cancellation } from "./cancellation.ts";
import { Claims } from "./claims.ts";

/** One cluster, and what the resources that use it share for the life of the process. */
export class ClusterContext<C extends Cluster = Cluster> {
  readonly claims = new Claims();
  /** Several resources may name one application, and each reads its parent before writing it. */
  readonly withParentLock = pLimit(1);
  /** Ends with Ctrl-C. */
  readonly stopping: Cancellation;
  private readonly speakers = new Map<string, unknown>();

  constructor(
    readonly cluster: C,
    stopped: AbortSignal,
  ) {
    setMaxListeners(0, stopped);
    this.stopping = new Cancellation(stopped);
  }

  /** For a warning that holds for all resources alike: true for the first speaker to ask, and for no other. */
  isFirstTime(topic: string, speaker: unknown): boolean {
    if (!this.speakers.has(topic)) this.speakers.set(topic, speaker);
    return this.speakers.get(topic) === speaker;
  }
}
