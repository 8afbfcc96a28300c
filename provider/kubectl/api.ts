import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { at, type Json, type JsonObject, objectAt, parseJson, stringify, textAt } from "../manifest/json.ts";
import type { Connection } from "./connection.ts";
import { ClusterError, failureFrom, hasCause } from "./failure.ts";
import { KubectlProxy, type Response } from "./proxy.ts";

const CONCURRENT_REQUESTS = 12;
/** Together these keep the failure of an unreachable cluster under 30 s. */
const RETRY_FOR_MS = 12_000;
const GIVE_UP_AFTER_MS = 22_000;
/** After that, other resources fail at once for a while, instead of each waiting as long. */
const OUTAGE_MS = 5000;

const REASONS: Record<number, string> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  409: "Conflict",
  413: "RequestEntityTooLarge",
  422: "Invalid",
  429: "TooManyRequests",
};

/** Requests that change nothing: reads, and creates with dryRun. */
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

  get(path: string): Promise<JsonObject> {
    return this.request(path, undefined);
  }

  async dryRunCreate(collectionPath: string, object: JsonObject): Promise<void> {
    await this.request(`${collectionPath}?dryRun=All&fieldValidation=Strict`, object);
  }

  close(): void {
    this.proxy.close();
  }

  private async request(path: string, body: JsonObject | undefined): Promise<JsonObject> {
    await this.proxy.open();
    return this.limit(async () => {
      const text = body && stringify(body);
      const startedAt = Date.now();
      for (let attempt = 0; ; attempt++) {
        if (this.outage && Date.now() < this.outage.until) throw this.outage.error;
        try {
          return this.decode(
            await this.proxy.send(path, text, Math.max(1000, startedAt + GIVE_UP_AFTER_MS - Date.now())),
          );
        } catch (error) {
          // A second try lets a credential plugin renew its token.
          if (hasCause(error, "unauthorized") && attempt < 2) continue;
          if (!hasCause(error, "unreachable", "unavailable") || this.stopped.aborted) throw error;
          // One aggregated API that is down says nothing about the rest of the cluster.
          const isLocal = body !== undefined || (error.cause === "unavailable" && isServiceDown(error) && attempt >= 3);
          if (isLocal && error.cause === "unavailable") throw error;
          if (Date.now() - startedAt > RETRY_FOR_MS) {
            this.outage = { error, until: Date.now() + OUTAGE_MS };
            throw error;
          }
          await sleep(Math.min(100 * 2 ** attempt, 1000));
        }
      }
    });
  }

  private decode({ status, text }: Response): JsonObject {
    const body = parseOrNull(text);
    if (status >= 200 && status < 300 && body !== null) return objectAt(body);
    const isStatus = at(body, "kind") === "Status";
    const message = this.connection.redact(textAt(body, "message") ?? text.trim().slice(0, 500));
    if (status === 404 && !(isStatus && /" not found/.test(message))) {
      // Only the server's own word about a named object means that it is gone.
      throw new ClusterError("kind not served", `The server answered 404: ${message}`);
    }
    if (!isStatus && status >= 500) {
      // These are the proxy's own errors, or a load balancer's.
      const failure = failureFrom(message);
      throw new ClusterError(
        failure.cause === "setup" ? "setup" : "unreachable",
        message || `HTTP ${status}`,
        "Cannot reach the cluster",
      );
    }
    const isExisting = textAt(body, "reason") === "AlreadyExists";
    const reason = isExisting
      ? "AlreadyExists"
      : (REASONS[status] ??
        (status === 503 ? "ServiceUnavailable" : status >= 500 ? "InternalError" : `HTTP ${status}`));
    throw failureFrom(`Error from server (${reason}): ${message}`);
  }
}

function isServiceDown(error: ClusterError): boolean {
  return error.detail.includes("(ServiceUnavailable)");
}

function parseOrNull(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return null;
  }
}
