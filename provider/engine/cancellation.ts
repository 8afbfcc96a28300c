import { ClusterError } from "../cluster/error.ts";

/** An abort signal that reads can be raced against. */
export class Cancellation {
  // Adding a listener takes time in proportion to those that are there, so thousands of reads share one.
  private readonly waiting = new Set<() => void>();

  constructor(readonly signal: AbortSignal) {
    signal.addEventListener("abort", () => {
      for (const abort of this.waiting) abort();
    });
  }

  /** Stops waiting for a read when the signal aborts. */
  race<T>(read: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(new ClusterError("cancelled", "The API server had not answered."));
      if (this.signal.aborted) abort();
      this.waiting.add(abort);
      read.then(resolve, reject).finally(() => this.waiting.delete(abort));
    });
  }
}
