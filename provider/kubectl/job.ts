import type { ApiResource } from "../cluster/cluster.ts";
import { ClusterError } from "../cluster/error.ts";
import { annotationOf, type KubeObject, refOf } from "../kube/object/identity.ts";
import { objectAt, parseJson, stringifyAsGo, withAt } from "../kube/object/json.ts";
import { LAST_APPLIED } from "../kube/object/last-applied.ts";
import type { Api } from "./api.ts";
import type { Command } from "./command.ts";
import { objectPath } from "./discovery.ts";
import type { Request, Response } from "./message.ts";
import { decode, refusal, responseWith } from "./response.ts";
import type { ServerWarnings } from "./warnings.ts";

/** One command on its way through kubectl. It answers kubectl's requests about its object, and records the server's. */
export class Job {
  /** What the server has answered to the write. */
  readonly result: Promise<KubeObject>;
  readonly path: string;
  /** kubectl has asked for the write. */
  isSent = false;
  /** From now on, nothing of it reaches the server. */
  isSettled = false;
  /** It has waited behind an object over which the server was slow. */
  isDelayed = false;
  /** kubectl is to be given the OpenAPI document. */
  needsSchema = false;
  private isRead = false;
  private resolve: (stored: KubeObject) => void = () => {};
  private reject: (error: unknown) => void = () => {};
  private writing: Promise<unknown> | undefined;
  private stored: KubeObject | undefined;

  constructor(
    readonly command: Command,
    readonly resource: ApiResource,
    private readonly server: { api: Api; warnings: ServerWarnings },
    private readonly signal: AbortSignal,
  ) {
    this.path = objectPath(resource, refOf(command.object));
    const cancel = (): void => this.fail(new ClusterError("cancelled", "The API server had not answered."));
    this.result = new Promise<KubeObject>((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    }).finally(() => signal.removeEventListener("abort", cancel));
    signal.addEventListener("abort", cancel);
    if (signal.aborted) cancel();
  }

  get isCancelled(): boolean {
    return this.signal.aborted;
  }

  async serve(request: Request): Promise<Response> {
    // This also ends kubectl's own retries after a conflict, which would merge with the same read again.
    if (this.isSettled) return refusal(410);
    const { live } = this.command;
    this.isRead ||= request.method === "GET";
    if (request.method === "GET" && !this.isSent) return live ? responseWith(live) : refusal(404);
    if (request.method === "GET") return this.server.api.forward(request);
    const writing = this.write(request);
    this.writing = writing;
    return writing;
  }

  /** Call when kubectl has ended after it sent the write. */
  async finish(): Promise<void> {
    await this.writing;
    if (this.stored) this.succeed(this.stored);
  }

  /** Call when kubectl has succeeded without a write. `diff` asks the server nothing if its patch is empty. */
  acceptUnchanged(): void {
    const { isDryRun, live } = this.command;
    if (isDryRun && live && this.isRead) this.succeed(live);
  }

  fail(error: unknown): void {
    this.isSettled = true;
    this.reject(error);
  }

  private succeed(stored: KubeObject): void {
    this.isSettled = true;
    this.resolve(stored);
  }

  private async write(request: Request): Promise<Response> {
    const { command, signal } = this;
    const { api, warnings } = this.server;
    const isFirst = !this.isSent;
    this.isSent = true;
    let response = refusal(410);
    try {
      const sent = withQuery(isFirst ? withPreconditions(request, command) : request, command);
      const answer = await (command.isDryRun ? api.forwardDryRun(sent) : api.forwardWrite(sent, signal));
      response = answer;
      this.stored = decode(answer) as KubeObject;
      warnings.add(answer.warnings ?? [], refOf(command.object));
      if (!mayMigrate(command, this.stored)) this.succeed(this.stored);
    } catch (error) {
      this.fail(error);
    }
    return response;
  }
}

/** After a server-side apply, kubectl hands the fields of an earlier client-side one over, in further writes. */
function mayMigrate({ args, isDryRun }: Command, stored: KubeObject): boolean {
  return !isDryRun && args.includes("--server-side") && annotationOf(stored, LAST_APPLIED) !== undefined;
}

function withPreconditions(request: Request, { preconditions }: Command): Request {
  const { uid, resourceVersion } = preconditions;
  if (uid === undefined && resourceVersion === undefined) return request;
  const body = objectAt(parseJson(request.body || "{}"));
  if (request.method === "DELETE") return { ...request, body: JSON.stringify({ ...body, preconditions }) };
  // The server reads an apply as YAML, in which two of the characters that Go escapes break a line.
  return { ...request, body: stringifyAsGo(withAt(body, ["metadata", "resourceVersion"], resourceVersion)) };
}

function withQuery(request: Request, { fieldValidation = "Strict", isDryRun }: Command): Request {
  if (request.method === "DELETE") return request;
  const [path, search] = request.path.split("?");
  const query = new URLSearchParams(search);
  query.set("fieldValidation", fieldValidation);
  if (isDryRun) query.set("dryRun", "All");
  return { ...request, path: `${path}?${query}` };
}
