import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, parseJson, stringify, textAt } from "../kube/object/json.ts";
import type { ProgramResult } from "../system/program.ts";
import type { Api } from "./api.ts";
import { discoveryDocumentsFor } from "./discovery.ts";
import type { Executable } from "./executable.ts";
import type { Gateway } from "./gateway.ts";
import type { Job } from "./job.ts";
import type { Request, Response } from "./message.ts";
import { refusal, responseWith } from "./response.ts";

/** A kubectl that waits for no answer, and asks for nothing for this long, has hung. */
const IDLE_MS = 35_000;
/** But for `diff`, kubectl takes one object after another, so those behind a write this slow go to other processes. */
const STALLED_MS = 1000;

/** One run of kubectl on a batch of jobs with the same arguments. It reaches nothing but the gateway. */
export class KubectlProcess {
  /** By path. kubectl escapes fewer characters of a name than `objectPath` does. */
  private readonly jobs: Map<string, Job>;
  /** With only these kinds to learn, kubectl starts fast, and no cache of its own can be stale. */
  private readonly discovery: Map<string, JsonObject>;
  private readonly killing = new AbortController();
  private readonly idle = setTimeout(() => this.pending === 0 && this.killing.abort("hung"), IDLE_MS);
  private pending = 0;
  /** kubectl has come as far as its first request. */
  hasStarted = false;

  /** `handOver` is given the jobs that this process will not get to soon. */
  constructor(
    private readonly batch: readonly [Job, ...Job[]],
    private readonly api: Api,
    private readonly handOver: (jobs: Job[]) => void,
  ) {
    this.jobs = new Map(batch.map((job) => [decodeURIComponent(job.path), job]));
    this.discovery = discoveryDocumentsFor(batch.map(({ resource }) => resource));
  }

  /** The jobs for which kubectl has not asked to write. */
  get unsent(): Job[] {
    return [...this.jobs.values()].filter(({ isSent, isSettled }) => !isSent && !isSettled);
  }

  async run(kubectl: Executable, gateway: Gateway): Promise<ProgramResult> {
    const { env, folder, revoke } = await gateway.admit((request) => this.serve(request));
    const { signal } = this.killing;
    let open = this.batch.length;
    for (const job of this.batch) {
      void job.result.catch(() => {}).then(() => --open === 0 && job.isCancelled && this.killing.abort());
    }
    try {
      // The flag outranks one that a wrapper around kubectl adds.
      const args = [...this.argumentsIn(folder), `--kubeconfig=${env.KUBECONFIG}`];
      // diff writes each object under TMPDIR for a program to compare. The gateway has seen both versions already.
      const forDiff = { TMPDIR: folder, KUBECTL_EXTERNAL_DIFF: "true" };
      const result = await kubectl.runLocally(args, { env: { ...env, ...forDiff }, signal, timeoutMs: undefined });
      return signal.reason === "hung" ? { ...result, ending: "timed out" } : result;
    } finally {
      clearTimeout(this.idle);
      revoke();
      for (const job of this.jobs.values()) if (job.isSent) void job.finish();
    }
  }

  private argumentsIn(folder: string): string[] {
    const [objects, patchFile] = [join(folder, "objects"), join(folder, "patch.json")];
    mkdirSync(objects);
    // diff works on several files at once, but not on several objects of one.
    for (const [index, { command }] of this.batch.entries()) {
      writeFileSync(join(objects, `${String(index).padStart(3, "0")}.json`), stringify(command.object), {
        mode: 0o600,
      });
    }
    const [{ command, needsSchema }] = this.batch;
    const args = [...command.args.filter((arg) => !(needsSchema && arg === "--openapi-patch=false")), "-f", objects];
    if (command.patch === undefined) return args;
    writeFileSync(patchFile, command.patch, { mode: 0o600 });
    return [...args, `--patch-file=${patchFile}`];
  }

  private async serve(request: Request): Promise<Response> {
    this.hasStarted = true;
    this.pending++;
    const holdsOthers = request.method !== "GET" && this.batch[0].command.args[0] !== "diff";
    const stalled = holdsOthers ? setTimeout(() => this.giveUpUnsent(), STALLED_MS) : undefined;
    try {
      return await this.answer(request);
    } finally {
      clearTimeout(stalled);
      this.pending--;
      this.idle.refresh();
    }
  }

  private async answer(request: Request): Promise<Response> {
    const [path = ""] = request.path.split("?");
    const document = this.discovery.get(path);
    if (document) return responseWith(document);
    // kubectl would parse it again for each object. Without it, it merges by the types that it was compiled with.
    if (path.startsWith("/openapi/")) return this.batch[0].needsSchema ? this.api.forward(request) : refusal(404);
    const name = request.method === "POST" ? `/${textAt(parseJson(request.body ?? ""), "metadata", "name")}` : "";
    return this.jobs.get(decodeURIComponent(path) + name)?.serve(request) ?? refusal(410);
  }

  private giveUpUnsent(): void {
    const { unsent } = this;
    for (const job of unsent) this.jobs.delete(decodeURIComponent(job.path));
    this.handOver(unsent);
  }
}
