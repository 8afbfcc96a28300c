import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type ClusterError, hasCause } from "../cluster/error.ts";
import { type JsonObject, stringify } from "../manifest/json.ts";
import type { Connection } from "./connection.ts";
import { KubectlProxy, type Request } from "./proxy.ts";
import { decodeResponse } from "./response.ts";

const CONCURRENT_REQUESTS = 12;
/** Together these keep the failure of an unreachable cluster under 30 s. */
const RETRY_FOR_MS = 12_000;
const GIVE_UP_AFTER_MS = 22_000;
/** After that, other resources fail at once for a while, instead of each waiting as long. */
const OUTAGE_MS = 5000;
const DRY_RUN = "dryRun=All&fieldValidation=Strict";
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/** Requests that change nothing: reads and dry runs. */
export class Api {
  private readonly proxy: KubectlProxy;
  private readonly limit = pLimit(CONCURRENT_REQUESTS);
  private outage: { error: ClusterError; until: number } | undefined;

  constructor(
    private readonly connection: Connection,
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

  async dryRunCreate(collectionPath: string, object: JsonObject): Promise<void> {
    await this.request({ method: "POST", path: `${collectionPath}?${DRY_RUN}`, body: stringify(object) });
  }

  async dryRunPatch(path: string, patch: JsonObject, type: "strategic-merge" | "merge"): Promise<void> {
    const contentType = `application/${type}-patch+json`;
    await this.request({ method: "PATCH", path: `${path}?${DRY_RUN}`, body: stringify(patch), contentType });
  }

  close(): void {
    this.proxy.close();
  }

  private async request(request: Request): Promise<JsonObject> {
    await this.open();
    return this.limit(async () => {
      const startedAt = Date.now();
      for (let attempt = 0; ; attempt++) {
        if (this.outage && Date.now() < this.outage.until) throw this.outage.error;
        try {
          const response = await this.proxy.send(request, Math.max(1000, startedAt + GIVE_UP_AFTER_MS - Date.now()));
          return decodeResponse(response, (text) => this.connection.redact(text));
        } catch (error) {
          // Another try lets a credential plugin renew its token.
          if (hasCause(error, "unauthorized") && attempt < 2) continue;
          if (!hasCause(error, "unreachable", "unavailable") || this.stopped.aborted) throw error;
          // One dry run, or one aggregated API that is down, says nothing about the rest of the cluster.
          const isLocal = request.method !== "GET" || error.detail.includes("(ServiceUnavailable)");
          if (error.cause === "unavailable" && isLocal && attempt >= 4) throw error;
          if (Date.now() - startedAt > RETRY_FOR_MS) {
            this.outage = { error, until: Date.now() + OUTAGE_MS };
            throw error;
          }
          await sleep(Math.min(100 * 2 ** attempt, 1000));
        }
      }
    });
  }
}
