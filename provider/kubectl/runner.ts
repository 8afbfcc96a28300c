import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { ApiResource } from "../cluster/cluster.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import type { Api } from "./api.ts";
import { Batcher, divide } from "./batch.ts";
import type { Command } from "./command.ts";
import type { Executable } from "./executable.ts";
import { failureOf } from "./failure.ts";
import type { Gateway } from "./gateway.ts";
import { Job } from "./job.ts";
import { KubectlProcess } from "./process.ts";
import type { ServerWarnings } from "./warnings.ts";

const MOST_PROCESSES = 16;
const CORES = Math.min(availableParallelism(), 4);
/** Roughly what a start of kubectl costs one core, and what an object costs beside the round trip. */
const START_MS = 120;
const OBJECT_MS = 4;
const DELAYED_OBJECT_MS = 1000;
/** Below this, another `kubectl diff` costs more to start than it saves. */
const OBJECTS_PER_DIFF = 100;

/** Runs commands, those of all resources together, in as few kubectl processes as finish soonest. */
export class Runner {
  private readonly batcher = new Batcher<Job>((jobs) => this.share(jobs));
  private readonly slots = pLimit(MOST_PROCESSES);

  constructor(
    private readonly kubectl: Executable,
    private readonly gateway: Gateway,
    private readonly server: { api: Api; warnings: ServerWarnings },
  ) {}

  /** Resolves with the server's answer as soon as that has come, while kubectl goes on with other objects. */
  run(command: Command, resource: ApiResource, signal: AbortSignal): Promise<KubeObject> {
    const job = new Job(command, resource, this.server, signal);
    this.batcher.add(JSON.stringify([command.args, command.patch]), job);
    return job.result;
  }

  private async share(jobs: Job[], processes = this.processesFor(jobs)): Promise<void> {
    await Promise.all(divide(jobs, processes).map((batch) => this.start(batch)));
  }

  /** n processes take n starts, and each then waits for the server after every one of its objects. */
  private processesFor(jobs: readonly Job[]): number {
    if (jobs[0]?.command.args[0] === "diff") return Math.min(CORES, Math.ceil(jobs.length / OBJECTS_PER_DIFF));
    const eachMs = jobs[0]?.isDelayed ? DELAYED_OBJECT_MS : this.server.api.roundTripMs + OBJECT_MS;
    return Math.min(MOST_PROCESSES, Math.round(Math.sqrt((jobs.length * eachMs * CORES) / START_MS)));
  }

  private async start(jobs: Job[]): Promise<void> {
    const again = await this.slots(async () => {
      const [first, ...rest] = jobs.filter(({ isSettled }) => !isSettled);
      return first ? this.runProcess([first, ...rest]) : [];
    }).catch((error) => {
      for (const job of jobs) job.fail(error);
      return [];
    });
    await this.share(again, 2);
  }

  /** Returns the jobs to run again. kubectl's own failure goes to an object only if that was alone, never by its text. */
  private async runProcess(batch: [Job, ...Job[]]): Promise<Job[]> {
    const process = new KubectlProcess(batch, this.server.api, (jobs) => {
      for (const job of jobs) job.isDelayed = true;
      void this.share(jobs);
    });
    const result = await process.run(this.kubectl, this.gateway);
    if (result.exitCode === 0) for (const job of process.unsent) job.acceptUnchanged();
    const { unsent } = process;
    if (unsent.length === 0) return [];
    const failure = failureOf(result, (await this.kubectl.tool()).description);
    // Without the server's schema, kubectl can merge only the fields that it was compiled with.
    const needsSchema = failure.cause === "newer than kubectl" && !batch[0].needsSchema;
    for (const job of unsent) job.needsSchema ||= needsSchema;
    if (needsSchema || (result.ending === "exited" && process.hasStarted && batch.length > 1)) return unsent;
    for (const job of unsent) job.fail(failure);
    return [];
  }
}
