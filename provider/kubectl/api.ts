import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type ClusterError, hasCause } from "../cluster/error.ts";
import { type KubeObject, refOf } from "../manifest/identity.ts";
import { type JsonObject, stringify } from "../manifest/json.ts";
import type { Connection } from "./connection.ts";
import { KubectlProxy, type Request } from "./proxy.ts";
import { decodeResponse, type Response } from "./response.ts";
import type { ServerWarnings } from "./warnings.ts";

const CONCURRENT_REQUESTS = 12;
/** Together these keep the failure of an unreachable cluster under 30 s. */
const RETRY_FOR_MS = 12_000;
const GIVE_UP_AFTER_MS = 22_000;
/** After that, other resources fail at once for a while, instead of each waiting as long. */
const OUTAGE_MS = 5000;
/** For this long after the server was last out of reach, a 403 may only mean that it has not loaded its roles yet. */
const RECOVERY_MS = 15_000;
/** How long a server that says when to come back is waited for. */
const THROTTLED_FOR_MS = 120_000;
const DRY_RUN = "dryRun=All&fieldValidation=Strict";
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/** Requests that change nothing: reads and dry runs. */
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

  get(path: string): Promise<JsonObject> {
    return this.request({ method: "GET", path });
  }

  getMetadata(path: string): Promise<JsonObject> {
    return this.request({ method: "GET", path, accept: METADATA_ONLY });
  }

  /** One attempt: a node that does not serve a log says nothing about the API server. */
  async getText(path: string): Promise<string> {
    const response = await this.proxy.send({ method: "GET", path, accept: "*/*" }, GIVE_UP_AFTER_MS);
    if (response.status !== 200) decodeResponse(response, (text) => this.connection.redact(text));
    return response.text;
  }

  dryRunCreate(collectionPath: string, object: JsonObject): Promise<KubeObject> {
    const request: Request = { method: "POST", path: `${collectionPath}?${DRY_RUN}`, body: stringify(object) };
    return this.request(request) as Promise<KubeObject>;
  }

  dryRunPatch(path: string, patch: JsonObject, type: "strategic-merge" | "merge"): Promise<KubeObject> {
    const contentType = `application/${type}-patch+json`;
    const request: Request = { method: "PATCH", path: `${path}?${DRY_RUN}`, body: stringify(patch), contentType };
    return this.request(request) as Promise<KubeObject>;
  }

  /** Notes a failure of any request to this server, and tells whether it is a 403 that its restart explains. */
  isFromRestart(error: unknown): boolean {
    if (hasCause(error, "unreachable")) this.unreachableAt = Date.now();
    return hasCause(error, "forbidden") && Date.now() - this.unreachableAt < RECOVERY_MS;
  }

  close(): void {
    this.proxy.close();
  }

  private async request(request: Request): Promise<JsonObject> {
    await this.open();
    return this.limit(async () => {
      const throttledUntil = Date.now() + THROTTLED_FOR_MS;
      let startedAt = Date.now();
      for (let attempt = 0; ; attempt++) {
        if (this.outage && Date.now() < this.outage.until) throw this.outage.error;
        let response: Response | undefined;
        try {
          response = await this.proxy.send(request, Math.max(1000, startedAt + GIVE_UP_AFTER_MS - Date.now()));
          return this.decode(request, response);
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

  private decode({ method }: Request, response: Response): JsonObject {
    const body = decodeResponse(response, (text) => this.connection.redact(text));
    // A read's warnings would be repeated in every plan.
    if (method !== "GET" && response.warnings.length > 0)
      this.warnings.addHeaders(response.warnings, refOf(body as KubeObject));
    return body;
  }

  /** Throws the error, unless another attempt may cure it. */
  private requireRetry({ method }: Request, error: unknown, attempt: number, startedAt: number): void {
    // Another try lets a credential plugin renew its token.
    if (hasCause(error, "unauthorized") && attempt < 2) return;
    if (!hasCause(error, "unreachable", "unavailable")) throw error;
    // One dry run, or one aggregated API that is down, says nothing about the rest of the cluster.
    const isLocal = method !== "GET" || error.detail.includes("(ServiceUnavailable)");
    if (error.cause === "unavailable" && isLocal && attempt >= 4) throw error;
    if (Date.now() - startedAt <= RETRY_FOR_MS) return;
    this.outage = { error, until: Date.now() + OUTAGE_MS };
    throw error;
  }
}
