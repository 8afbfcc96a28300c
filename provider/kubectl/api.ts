import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { View } from "../cluster/cluster.ts";
import { ClusterError, hasCause } from "../cluster/error.ts";
import type { KubeObject, Ref } from "../kube/object/identity.ts";
import type { JsonObject } from "../kube/object/json.ts";
import type { Connection } from "./connection.ts";
import { KubectlProxy, type Request } from "./proxy.ts";
import { decodeResponse, type Response } from "./response.ts";
import type { ServerWarnings } from "./warnings.ts";

const CONCURRENT_REQUESTS = 32;
/** Longer than the slowest webhook may take. */
const WRITE_TIMEOUT_MS = 36_000;
/** Together these keep the failure of an unreachable cluster under 30 s. */
const RETRY_FOR_MS = 12_000;
const GIVE_UP_AFTER_MS = 22_000;
/** After that, other resources fail at once for a while, instead of each waiting as long. */
const OUTAGE_MS = 5000;
/** For this long after the server was last out of reach, a 403 may only mean that it has not loaded its roles yet. */
const RECOVERY_MS = 15_000;
/** How long a server that says when to come back is waited for. */
const THROTTLED_FOR_MS = 120_000;
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST = METADATA_ONLY.replace("Metadata", "MetadataList");

/** A request that changes one object, unless it is a dry run. */
export interface Change extends Request {
  ref: Ref;
  query: Record<string, string>;
}

/** Requests to the API server, all through one `kubectl proxy`. Those that change nothing are retried here. */
export class Api {
  private readonly proxy: KubectlProxy;
  private readonly limit = pLimit(CONCURRENT_REQUESTS);
  private outage: { error: ClusterError; until: number } | undefined;
  private unreachableAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly connection: Connection,
    private readonly warnings: ServerWarnings,
    private readonly stopped: AbortSignal,
  ) {
    this.proxy = new KubectlProxy(connection);
  }

  async open(): Promise<void> {
    await this.proxy.open();
  }

  get(path: string, view: View = "whole"): Promise<JsonObject> {
    return this.request({ method: "GET", path, accept: view === "metadata" ? METADATA_ONLY : undefined });
  }

  list(path: string, view: View): Promise<JsonObject> {
    return this.request({ method: "GET", path, accept: view === "metadata" ? METADATA_LIST : undefined });
  }

  /** One attempt: a node that does not serve a log says nothing about the API server. */
  async getText(path: string): Promise<string> {
    const response = await this.forward({ method: "GET", path, accept: "*/*" });
    if (response.status !== 200) this.decode(response);
    return String(response.body);
  }

  /** One attempt at a read, whose answer is left as it is. */
  async forward(request: Request): Promise<Response> {
    if (request.method !== "GET") return { status: 405, body: "" };
    return this.proxy.send(request, GIVE_UP_AFTER_MS);
  }

  dryRun(change: Change): Promise<KubeObject> {
    return this.request(withQuery(change, { dryRun: "All" }), change.ref) as Promise<KubeObject>;
  }

  /** Is repeated only where the server has said when to come back, and so has done nothing. */
  change(change: Change, signal: AbortSignal): Promise<KubeObject> {
    return this.limit(async () => {
      for (;;) {
        const response = await this.proxy.send(withQuery(change, {}), WRITE_TIMEOUT_MS, signal);
        const { status, retryAfterMs } = response;
        if (status !== 429 || !retryAfterMs) return this.decode(response, change.ref) as KubeObject;
        await sleep(retryAfterMs, undefined, { signal }).catch(() => this.decode(response));
      }
    });
  }

  /** Notes a failure of any request to this server, and tells whether it is a 403 that its restart explains. */
  isFromRestart(error: unknown): boolean {
    if (hasCause(error, "unreachable")) this.unreachableAt = Date.now();
    return hasCause(error, "forbidden") && Date.now() - this.unreachableAt < RECOVERY_MS;
  }

  close(): void {
    this.proxy.close();
  }

  private async request(request: Request, ref?: Ref): Promise<JsonObject> {
    await this.open();
    return this.limit(async () => {
      const throttledUntil = Date.now() + THROTTLED_FOR_MS;
      let startedAt = Date.now();
      for (let attempt = 0; ; attempt++) {
        if (this.outage && Date.now() < this.outage.until) throw this.outage.error;
        let response: Response | undefined;
        try {
          response = await this.proxy.send(request, Math.max(1000, startedAt + GIVE_UP_AFTER_MS - Date.now()));
          return this.decode(response, ref);
        } catch (error) {
          if (this.stopped.aborted) throw error;
          const { retryAfterMs = 0 } = response ?? {};
          const isThrottled =
            retryAfterMs > 0 && response?.status === 429 && Date.now() + retryAfterMs < throttledUntil;
          if (isThrottled || this.isFromRestart(error)) startedAt = Date.now() + retryAfterMs;
          else this.requireRetry(request, error, attempt, startedAt);
          const askedMs = isThrottled ? retryAfterMs : Math.min(retryAfterMs, RETRY_FOR_MS);
          await sleep(Math.max(askedMs, Math.min(100 * 2 ** attempt, 1000)));
        }
      }
    });
  }

  /** Only a change has a `ref`: a read's warnings would be repeated in every plan. */
  private decode(response: Response, ref?: Ref): JsonObject {
    const body = decodeResponse(response, (text) => this.connection.redact(text));
    if (ref) this.warnings.add(response.warnings ?? [], ref);
    return body;
  }

  /** Ends the proxy, which would run a failing plugin again for each request that it holds. */
  private giveUpFor({ detail, summary }: ClusterError): ClusterError {
    const error = new ClusterError("setup", `${detail}\n\n${this.proxy.pluginOutput()}`.trim(), summary);
    this.outage = { error, until: Date.now() + OUTAGE_MS };
    this.proxy.close();
    return error;
  }

  /** Throws the error, unless another attempt may cure it. */
  private requireRetry({ method }: Request, error: unknown, attempt: number, startedAt: number): void {
    // Another try lets a credential plugin renew its token.
    if (hasCause(error, "unauthorized") && attempt < 2) return;
    if (hasCause(error, "setup")) throw this.giveUpFor(error);
    if (!hasCause(error, "unreachable", "unavailable")) throw error;
    // One dry run, or one aggregated API that is down, says nothing about the rest of the cluster.
    const isLocal = method !== "GET" || error.detail.includes("(ServiceUnavailable)");
    if (error.cause === "unavailable" && isLocal && attempt >= 4) throw error;
    if (Date.now() - startedAt <= RETRY_FOR_MS) return;
    this.outage = { error, until: Date.now() + OUTAGE_MS };
    throw error;
  }
}

function withQuery({ query, ...request }: Change, more: Record<string, string>): Request {
  const validation: Record<string, string> = request.method === "DELETE" ? {} : { fieldValidation: "Strict" };
  const search = String(new URLSearchParams({ ...query, ...more, ...validation }));
  return { ...request, path: search ? `${request.path}?${search}` : request.path };
}
