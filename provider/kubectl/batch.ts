import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { KubeObject } from "../manifest/identity.ts";
import { ClusterError } from "./failure.ts";

const PROCESSES = Math.min(4, Math.max(2, availableParallelism()));
/** A batch leaves when nothing has joined it for one pause, or after the most pauses. */
const PAUSE_MS = 8;
const MOST_PAUSES = 12;
const LONGEST_QUEUEING_MS = 500;
/** Below this, another kubectl costs more to start than it saves. */
const FEWEST_TO_SPLIT = 40;
const LARGEST_BATCH = 500;

/** Runs one command on objects. Returns an error for each that failed, in order. */
export type RunBatch = (args: string[], objects: KubeObject[], signal: AbortSignal) => Promise<(Error | undefined)[]>;

interface Job {
  object: KubeObject;
  signal: AbortSignal;
  settle: (error: unknown) => void;
}

/** Joins concurrent calls with the same arguments into few kubectl processes. Each caller gets its own outcome. */
export class Batcher {
  private readonly queues = new Map<string, Job[]>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly slots = pLimit(PROCESSES);

  constructor(private readonly runBatch: RunBatch) {}

  /** Settles only when kubectl has ended, so nothing is written behind a caller that has given up. */
  submit(args: string[], object: KubeObject, signal: AbortSignal): Promise<void> {
    const key = JSON.stringify(args);
    const queue = this.queues.get(key) ?? [];
    if (queue.length === 0) {
      this.queues.set(key, queue);
      void this.dispatch(key, args, queue);
    }
    return new Promise((resolve, reject) => {
      queue.push({ object, signal, settle: (error) => (error ? reject(error) : resolve()) });
    });
  }

  private async dispatch(key: string, args: string[], queue: Job[]): Promise<void> {
    for (let pauses = 0, seen = -1; pauses < MOST_PAUSES && queue.length > seen; pauses++) {
      seen = Math.max(1, queue.length);
      await sleep(PAUSE_MS);
    }
    // Terraform's calls trickle in. They gather while the batch before is running, or while no slot is free.
    await Promise.race([this.running.get(key), sleep(LONGEST_QUEUEING_MS, undefined, { ref: false })]);
    const running = this.slots(() => {
      this.queues.delete(key);
      const parts = Math.max(Math.min(PROCESSES, Math.floor(queue.length / FEWEST_TO_SPLIT)), 1);
      const size = Math.min(LARGEST_BATCH, Math.ceil(queue.length / parts));
      const first = queue.splice(0, size);
      while (queue.length > 0) void this.slots((jobs: Job[]) => this.run(args, jobs), queue.splice(0, size));
      return this.run(args, first);
    });
    this.running.set(key, running);
  }

  private async run(args: string[], queued: Job[]): Promise<void> {
    const jobs = queued.filter(({ signal }) => !signal.aborted);
    const signals = new Set(jobs.map(({ signal }) => signal));
    const abandoned = new AbortController();
    const onAbort = (): unknown => [...signals].every((signal) => signal.aborted) && abandoned.abort();
    for (const signal of signals) signal.addEventListener("abort", onAbort);
    try {
      const objects = jobs.map(({ object }) => object);
      const errors = jobs.length > 0 ? await this.runBatch(args, objects, abandoned.signal) : [];
      for (const [index, job] of jobs.entries()) job.settle(errors[index]);
    } catch (error) {
      for (const job of jobs) job.settle(error);
    }
    for (const signal of signals) signal.removeEventListener("abort", onAbort);
    for (const job of queued)
      if (job.signal.aborted) job.settle(new ClusterError("cancelled", "kubectl was not started."));
  }
}
