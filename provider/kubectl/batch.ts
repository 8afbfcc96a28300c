import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

/** They wait for no server, so more than there are cores would not pay. */
const PROCESSES = 2;
/** A batch leaves when nothing has joined it for this long. */
const QUIET_MS = 3;
/** Terraform works on 10 resources at a time, and would stand idle if most of them waited here. */
const WORTH_A_START = 4;
/** About as long as a start takes. */
const LINGER_MS = 120;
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
  constructor(
    private readonly run: (batch: J[]) => Promise<void>,
    private readonly lingerMs = LINGER_MS,
  ) {}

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
      await this.linger();
    }
    this.isDraining = false;
  }

  /** Jobs that came during a batch show that more are on their way. A start for every one or two would take a core. */
  private async linger(): Promise<void> {
    const until = Date.now() + this.lingerMs;
    const areFew = (): boolean => this.waiting.length > 0 && this.waiting.length < WORTH_A_START;
    while (areFew() && Date.now() < until) await sleep(QUIET_MS);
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
