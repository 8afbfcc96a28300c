import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

/** They wait for no server, so more than there are cores would not pay. */
const PROCESSES = 2;
/** A batch leaves when nothing has joined it for this long. */
const QUIET_MS = 3;
/** Below this, another kubectl costs more to start than it saves. */
const FEWEST_TO_SPLIT = 40;
const LARGEST_BATCH = 500;

export interface Job {
  /** Jobs share a batch only if their flags are equal. */
  flags: readonly string[];
  /** No batch holds two jobs with the same path. */
  path: string;
}

/** Joins jobs that come together into few batches. */
export class Batcher<J extends Job> {
  private waiting: J[] = [];
  private isDraining = false;
  private readonly slots = pLimit(PROCESSES);

  /** `run` must not reject. */
  constructor(private readonly run: (batch: J[]) => Promise<void>) {}

  add(job: J): void {
    this.waiting.push(job);
    if (!this.isDraining) void this.drain();
  }

  /** What comes while some batches run joins the next. */
  private async drain(): Promise<void> {
    this.isDraining = true;
    while (this.waiting.length > 0) {
      for (let size = 0; size < this.waiting.length; await sleep(QUIET_MS)) size = this.waiting.length;
      await this.slots.map(inBatches(this.waiting.splice(0)), (batch) => this.run(batch));
    }
    this.isDraining = false;
  }
}

function inBatches<J extends Job>(jobs: readonly J[]): J[][] {
  const size = Math.min(LARGEST_BATCH, Math.max(FEWEST_TO_SPLIT, Math.ceil(jobs.length / PROCESSES)));
  const batches: { flags: string; byPath: Map<string, J> }[] = [];
  for (const job of jobs) {
    const flags = JSON.stringify(job.flags);
    const batch = batches.find((one) => one.flags === flags && one.byPath.size < size && !one.byPath.has(job.path));
    if (batch) batch.byPath.set(job.path, job);
    else batches.push({ flags, byPath: new Map([[job.path, job]]) });
  }
  return batches.map(({ byPath }) => [...byPath.values()]);
}
