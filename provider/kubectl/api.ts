import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { View } from "../cluster/cluster.ts";
import { ClusterError, hasCause, NeverReached } from "../cluster/error.ts";
import { type JsonObject, listAt, textAt } from "../kube/object/json.ts";
import type { Request } from "./message.ts";
import { type Answer, decode, refusal } from "./response.ts";
import type { Transport } from "./transport.ts";

const CONCURRENT_REQUESTS = 32;
const RETRY_FOR_MS = 12_000;
/** After that, other resources fail at once for a while, instead of each waiting as long. */
const OUTAGE_MS = 5000;
/** For this long after the server was last out of reach, a 403 may only mean that it has not loaded its roles yet. */
const RECOVERY_MS = 15_000;
/** How long a server that says when to come back is waited for. */
const THROTTLED_FOR_MS = 120_000;
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST = METADATA_ONLY.replace("Metadata", "MetadataList");
const GROUP_PATH = /^\/apis\/([^/?]+\/[^/?]+)(?:\/(?:namespaces\/[^/?]+\/)?([^/?]+))?/;

/** The provider's own GETs, and the requests that the gateway passes on. All that change nothing are retried by one rule. */
export class Api {
  private readonly limit = pLimit(CONCURRENT_REQUESTS);
  private outage: { error: ClusterError; until: number } | undefined;
  private unreachableAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly transport: Transport,
    private readonly stopped: AbortSignal,
  ) {}

  get roundTripMs(): number {
    return this.transport.roundTripMs;
  }

  async open(): Promise<void> {
    await this.transport.open();
  }

  async get(path: string, view: View = "whole"): Promise<JsonObject> {
    return decode(await this.ask({ method: "GET", path, accept: view === "metadata" ? METADATA_ONLY : undefined }));
  }

  async list(path: string, view: View): Promise<JsonObject> {
    return decode(await this.ask({ method: "GET", path, accept: view === "metadata" ? METADATA_LIST : undefined }));
  }

  /** One attempt: a node that does not serve a log says nothing about the API server. */
  async getText(path: string): Promise<string> {
    const answer = await this.transport.send({ method: "GET", path, accept: "*/*" }, true);
    if (answer.status !== 200) decode(answer);
    return String(answer.body);
  }

  /** Another program's read. */
  async forward(request: Request): Promise<Answer> {
    return request.method === "GET" ? this.ask(request) : refusal(405);
  }

  forwardDryRun(request: Request): Promise<Answer> {
    return this.ask(request);
  }

  /** Is repeated only where the server has said when to come back, and so has done nothing. */
  forwardWrite(request: Request, signal: AbortSignal): Promise<Answer> {
    return this.limit(async () => {
      for (;;) {
        const answer = await this.transport.send(request, false, signal);
        if (answer.status !== 429 || !answer.retryAfterMs) return answer;
        await sleep(answer.retryAfterMs, undefined, { signal }).catch(() => decode(answer));
      }
    }).then((answer) => this.checked(request, answer));
  }

  /** Notes a failure of any request to this server, and tells whether it is a 403 that its restart explains. */
  isFromRestart(error: unknown): boolean {
    if (hasCause(error, "unreachable")) this.unreachableAt = Date.now();
    return hasCause(error, "forbidden") && Date.now() - this.unreachableAt < RECOVERY_MS;
  }

  close(): void {
    this.transport.close();
  }

  /** Returns the server's last word, which may be a refusal. Throws if there is none. */
  private async ask(request: Request): Promise<Answer> {
    await this.open();
    let [startedAt, throttledUntil] = [0, 0];
    for (let attempt = 0; ; attempt++) {
      const received = await this.limit(() => {
        if (this.outage && Date.now() < this.outage.until) throw this.outage.error;
        startedAt ||= Date.now();
        throttledUntil ||= startedAt + THROTTLED_FOR_MS;
        return this.transport.send(request, true);
      });
      const answer = await this.checked(request, received);
      const { failure, status, retryAfterMs = 0 } = answer;
      if (!failure) return answer;
      if (this.stopped.aborted) throw failure;
      const isThrottled = retryAfterMs > 0 && status === 429 && Date.now() + retryAfterMs < throttledUntil;
      if (isThrottled || this.isFromRestart(failure)) startedAt = Date.now() + retryAfterMs;
      else if (!this.mayPass(request, failure, attempt, startedAt)) return answer;
      const askedMs = isThrottled ? retryAfterMs : Math.min(retryAfterMs, RETRY_FOR_MS);
      await sleep(Math.max(askedMs, Math.min(100 * 2 ** attempt, 1000)));
    }
  }

  /** A load balancer's 404 looks like the server's for a path that it lacks, so one counts only if discovery agrees. */
  private async checked({ path }: Request, answer: Answer): Promise<Answer> {
    if (answer.status !== 404 || answer.json?.kind === "Status" || path.startsWith("/openapi/")) return answer;
    const [, groupVersion, plural] = GROUP_PATH.exec(path) ?? [];
    if (groupVersion && !(await this.isListed(groupVersion, plural))) return answer;
    const detail = `Something other than the API server answered 404${groupVersion ? ` for ${path.split("?")[0]}` : ""}.`;
    const failure = groupVersion
      ? new ClusterError("unavailable", `Error from server (ServiceUnavailable): ${detail}`)
      : new ClusterError("unreachable", detail, "The address does not lead to a Kubernetes API server");
    return { status: 502, body: detail, failure };
  }

  private async isListed(groupVersion: string, plural: string | undefined): Promise<boolean> {
    if (plural === undefined) {
      const versions = listAt(await this.get("/apis"), "groups").flatMap((group) => listAt(group, "versions"));
      return versions.some((version) => textAt(version, "groupVersion") === groupVersion);
    }
    const answer = await this.ask({ method: "GET", path: `/apis/${groupVersion}` });
    if (answer.status === 404) return false;
    return listAt(decode(answer), "resources").some((resource) => textAt(resource, "name") === plural);
  }

  /** Whether another attempt may cure a failure. Throws if the whole cluster is given up on. */
  private mayPass({ method }: Request, error: ClusterError, attempt: number, startedAt: number): boolean {
    // Another try lets a credential plugin renew its token.
    if (error.cause === "unauthorized") return attempt < 2;
    if (error.cause !== "setup" && error.cause !== "unreachable" && error.cause !== "unavailable") return false;
    // One dry run, or one aggregated API that is down, says nothing about the rest of the cluster.
    const isLocal = method !== "GET" || error.detail.includes("(ServiceUnavailable)");
    if (error.cause === "unavailable" && isLocal && attempt >= 4) return false;
    if (error.cause !== "setup" && Date.now() - startedAt <= RETRY_FOR_MS) return true;
    const isAbsent = error.cause === "unreachable" && !this.transport.hasAnswered;
    this.outage = { error: isAbsent ? new NeverReached(error) : error, until: Date.now() + OUTAGE_MS };
    throw this.outage.error;
  }
}
