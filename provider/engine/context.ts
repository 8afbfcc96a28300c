import { setMaxListeners } from "node:events";
import type { Cluster, Writer } from "../cluster/cluster.ts";
import { Cancellation } from "./cancellation.ts";
import { Run } from "./run.ts";

/** One cluster, and what the resources that use it share for the life of the process. */
export class ClusterContext<C extends Cluster = Cluster> {
  readonly run = new Run();
  /** Ends with Ctrl-C. */
  readonly stopping: Cancellation;

  constructor(
    readonly cluster: C,
    /** Only an operation uses it. */
    readonly writer: Writer,
    stopped: AbortSignal,
  ) {
    setMaxListeners(0, stopped);
    this.stopping = new Cancellation(stopped);
  }
}
