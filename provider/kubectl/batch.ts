import { setTimeout as sleep } from "node:timers/promises";

/** A batch leaves when nothing has joined it for this long. */
const QUIET_MS = 3;
/** Terraform works on 10 resources at a time, and would stand idle if most of them waited here. */
const WORTH_A_START = 4;
/** About as long as a start takes on a machine that is not busy. */
const LINGER_MS = 120;
/** The next batch waits no longer than this for the one before it. */
const PATIENCE_MS = 1000;
const LARGEST_BATCH = 500;

/** Joins jobs of one kind that come together into few batches. */
export class Batcher<J> {
  private readonly waiting = new Map<string, J[]>();

  /** `run` must not reject. */
  constructor(
    private readonly run: (batch: J[]) => Promise<void>,
    private readonly lingerMs = LINGER_MS,
  ) {}

  add(kind: string, job: J): void {
    const queue = this.waiting.get(kind);
    if (queue) queue.push(job);
    else void this.drain(kind, [job]);
  }

  /** What comes while a batch runs joins the next. */
  private async drain(kind: string, queue: J[]): Promise<void> {
    this.waiting.set(kind, queue);
    while (queue.length > 0) {
      for (let size = 0; size < queue.length; await sleep(QUIET_MS)) size = queue.length;
      const startedAt = Date.now();
      await Promise.race([this.run(queue.splice(0)), sleep(PATIENCE_MS, undefined, { ref: false })]);
      await this.linger(queue, Math.max(this.lingerMs, (Date.now() - startedAt) / 2));
    }
    this.waiting.delete(kind);
  }

  /** Jobs that came during a batch show that more are on their way. A start for every one or two would take a core. */
  private async linger(queue: readonly J[], mostMs: number): Promise<void> {
    const until = Date.now() + mostMs;
    while (queue.length > 0 && queue.length < WORTH_A_START && Date.now() < until) await sleep(QUIET_MS);
  }
}

/** Deals jobs out evenly. It takes more parts where one would be too large, or would hold an object twice. */
export function divide<J extends { path: string }>(jobs: readonly J[], parts: number): J[][] {
  const size = Math.min(LARGEST_BATCH, Math.ceil(jobs.length / Math.max(1, parts)));
  const batches: Map<string, J>[] = [];
  for (const job of jobs) {
    const batch = batches.find((one) => one.size < size && !one.has(job.path));
    if (batch) batch.set(job.path, job);
    else batches.push(new Map([[job.path, job]]));
  }
  return batches.map((batch) => [...batch.values()]);
}
