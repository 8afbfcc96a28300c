import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { ClusterError } from "../cluster/error.ts";
import type { KubeObject } from "../manifest/identity.ts";
import { canStream } from "./stream.ts";

/** kubectl sends one request at a time and mostly waits, so more processes than cores still pay. */
const PROCESSES = 4;
/** A batch leaves when nothing has joined it for this long. */
const QUIET_MS = 6;
/**
 * With many resources, Terraform's calls trickle in, ten at a time by default. A batch that needs a kubectl of its own
 * then waits longer, until it holds over half of them. The rest keep Terraform busy meanwhile. One that no other
 * caller has joined may be a link in a chain of resources, so it leaves sooner.
 */
const CROWD = { callers: 6, aloneMs: 100, quietMs: 300, longestMs: 800 };
/** Below this, another kubectl costs more to start than it saves. */
const FEWEST_TO_SPLIT = 40;
const LARGEST_BATCH = 500;

/** For one object: an error, or else the object as kubectl printed it, if it did. */
export type Answer = Error | KubeObject | undefined;

/** One command on some objects. */
export interface Batch {
  args: string[];
  objects: KubeObject[];
  signal: AbortSignal;
  /** More small batches are likely to follow, so its kubectl should stay. */
  isStreamed: boolean;
}

/** Answers for each object, in order. */
export type RunBatch = (batch: Batch) => Promise<Answer[]>;

interface Job {
  object: KubeObject;
  signal: AbortSignal;
  settle: (answer: Answer) => void;
}

/** Joins concurrent calls with the same arguments into few kubectl processes. Each caller gets its own outcome. */
export class Batcher {
  private readonly queues = new Map<string, Job[]>();
  /** Everyone who has submitted, told apart by their signals. */
  private readonly callers = new Set<AbortSignal>();
  private readonly slots = pLimit(PROCESSES);

  constructor(private readonly runBatch: RunBatch) {}

  /** Settles only when kubectl is done with the batch, so nothing is written behind a caller that has given up. */
  submit(args: string[], object: KubeObject, signal: AbortSignal): Promise<KubeObject | undefined> {
    this.callers.add(signal);
    const key = JSON.stringify(args);
    const queue = this.queues.get(key) ?? [];
    if (queue.length === 0) {
      this.queues.set(key, queue);
      void this.dispatch(key, args, queue);
    }
    return new Promise((resolve, reject) => {
      queue.push({ object, signal, settle: (answer) => (answer instanceof Error ? reject(answer) : resolve(answer)) });
    });
  }

  /** As `submit`, in a kubectl of its own. */
  submitAlone(args: string[], object: KubeObject, signal: AbortSignal): Promise<KubeObject | undefined> {
    return this.withProcess(async () => {
      const [answer] = await this.runBatch({ args, objects: [object], signal, isStreamed: false });
      if (answer instanceof Error) throw answer;
      return answer;
    });
  }

  /** Runs a kubectl once it would not be one too many. */
  withProcess<T>(run: () => Promise<T>): Promise<T> {
    return this.slots(run);
  }

  private async dispatch(key: string, args: string[], queue: Job[]): Promise<void> {
    await this.gather(args, queue);
    // The queue keeps growing while it waits for a free slot.
    await this.slots(() => {
      this.queues.delete(key);
      const parts = Math.max(Math.min(PROCESSES, Math.floor(queue.length / FEWEST_TO_SPLIT)), 1);
      const size = Math.min(LARGEST_BATCH, Math.ceil(queue.length / parts));
      const first = queue.splice(0, size);
      while (queue.length > 0) void this.slots((jobs: Job[]) => this.run(args, jobs), queue.splice(0, size));
      return this.run(args, first);
    });
  }

  private async gather(args: string[], queue: Job[]): Promise<void> {
    const startedAt = performance.now();
    let [size, grewAt] = [1, startedAt];
    for (;;) {
      await sleep(QUIET_MS);
      const now = performance.now();
      if (queue.length > size) [size, grewAt] = [queue.length, now];
      if (now - grewAt >= this.patienceMs(args, queue) || now - startedAt > CROWD.longestMs) return;
    }
  }

  private patienceMs(args: string[], queue: Job[]): number {
    if (canStream(args) || this.callers.size <= CROWD.callers || queue.length >= CROWD.callers) return QUIET_MS / 2;
    return queue.every(({ signal }) => signal === queue[0]?.signal) ? CROWD.aloneMs : CROWD.quietMs;
  }

  private async run(args: string[], queued: Job[]): Promise<void> {
    const jobs = queued.filter(({ signal }) => !signal.aborted);
    const signals = new Set(jobs.map(({ signal }) => signal));
    const abandoned = new AbortController();
    const onAbort = (): unknown => [...signals].every((signal) => signal.aborted) && abandoned.abort();
    for (const signal of signals) signal.addEventListener("abort", onAbort);
    try {
      const objects = jobs.map(({ object }) => object);
      const isStreamed = canStream(args) && this.callers.size > 1 && objects.length < FEWEST_TO_SPLIT;
      const batch = { args, objects, signal: abandoned.signal, isStreamed };
      const answers = jobs.length > 0 ? await this.runBatch(batch) : [];
      for (const [index, job] of jobs.entries()) job.settle(answers[index]);
    } catch (error) {
      for (const job of jobs) job.settle(error as Error);
    }
    for (const signal of signals) signal.removeEventListener("abort", onAbort);
    for (const job of queued)
      if (job.signal.aborted) job.settle(new ClusterError("cancelled", "kubectl was not started."));
  }
}
