import { setTimeout as sleep } from "node:timers/promises";
import { ClusterError } from "../cluster/error.ts";
import type { Connection } from "./connection.ts";
import type { Request, Response } from "./message.ts";
import { KubectlProxy, SILENCE_MS } from "./proxy.ts";
import { type Answer, interpret } from "./response.ts";

/** A server that answers nothing for this long is out of reach. */
const UNREACHABLE_MS = 25_000;
/** A server that is there may work on a request for a minute, as when webhooks time out. */
const SLOWEST_ANSWER_MS = 62_000;
/** How often in a row the login may fail: at first, and once it has worked. */
const LOGIN_ATTEMPTS = { first: 2, renewal: 4 };
const SIGN_OF_LIFE: Request = { method: "GET", path: "/version" };

/** Carries single requests to the API server through `kubectl proxy`, and replaces a proxy that no longer gets through. */
export class Transport {
  /** The API server has answered something. */
  hasAnswered = false;
  private fastestMs = Number.POSITIVE_INFINITY;
  private proxy: KubectlProxy | undefined;
  private readonly proxies: KubectlProxy[] = [];
  private failedLogins = 0;

  constructor(private readonly connection: Connection) {}

  /** The shortest time in which the server has answered. */
  get roundTripMs(): number {
    return this.hasAnswered ? this.fastestMs : 0;
  }

  /** Resolves once requests can be sent. */
  async open(): Promise<KubectlProxy> {
    if (!this.proxy || this.proxy.isRetired) {
      this.proxy = new KubectlProxy(this.connection);
      this.proxies.push(this.proxy);
    }
    const { proxy } = this;
    const [result] = await Promise.allSettled([proxy.started]);
    // A slow proxy may have taken its place back meanwhile.
    if (this.proxy !== proxy && this.proxy?.isRetired === false) return this.open();
    if (result.status === "fulfilled") return proxy;
    await this.connection.requireCluster();
    throw result.reason;
  }

  /** A request that changes nothing `isRepeatable`. One that gets no response has a failure, as one that is refused. */
  async send(request: Request, isRepeatable: boolean, signal?: AbortSignal): Promise<Answer> {
    const answer = await this.answerTo(request, isRepeatable, signal);
    // The cause may be that the settings lead to no cluster, and then nothing may pass for absent.
    if (answer.failure) await this.connection.requireCluster();
    return answer;
  }

  close(): void {
    for (const proxy of this.proxies.splice(0)) proxy.close();
  }

  private async answerTo(request: Request, isRepeatable: boolean, signal?: AbortSignal): Promise<Answer> {
    const proxy = await this.open();
    const startedAt = Date.now();
    try {
      const response = await this.responseTo(proxy, request, isRepeatable, signal);
      const elapsedMs = Date.now() - startedAt;
      const answer = interpret(request, response, (text) => this.connection.redact(text));
      if (answer.failure?.cause === "login") return { ...answer, failure: this.loginFailed(proxy, answer.failure) };
      if (answer.json) {
        this.hasAnswered = true;
        this.failedLogins = 0;
        this.fastestMs = Math.min(this.fastestMs, elapsedMs);
      }
      return answer;
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      return { status: 502, body: error.detail, failure: error };
    }
  }

  private async responseTo(
    proxy: KubectlProxy,
    request: Request,
    isRepeatable: boolean,
    signal?: AbortSignal,
  ): Promise<Response> {
    const ended = new AbortController();
    const abort = (): void => ended.abort();
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    let wasSilent = false;
    try {
      return await new Promise((resolve, reject) => {
        const onSilence = (): void => {
          wasSilent = true;
          if (this.proxy === proxy) this.proxy = undefined;
          this.rescue(isRepeatable ? request : undefined, ended.signal).then(resolve, reject);
        };
        proxy.send(request, ended.signal, onSilence).then((response) => {
          if (wasSilent) this.reinstate(proxy);
          resolve(response);
        }, reject);
      });
    } finally {
      signal?.removeEventListener("abort", abort);
      if (wasSilent) abort();
      if (wasSilent && this.proxy !== proxy) proxy.retire();
    }
  }

  /** A proxy that was only slow stays in use, or a slow plugin would run again for every request. */
  private reinstate(proxy: KubectlProxy): void {
    if (proxy.isRetired || this.proxy === proxy) return;
    this.proxy?.retire();
    this.proxy = proxy;
  }

  /**
   * Silence may be a slow server, a connection that a router has forgotten, or a plugin that hangs. So the request stays
   * open, while a new proxy repeats it and finds out whether the server is there.
   */
  private async rescue(request: Request | undefined, signal: AbortSignal): Promise<Response> {
    const ask = async (one: Request): Promise<Response> => {
      const response = await (await this.open()).send(one, signal);
      return response.status < 500 ? response : Promise.reject(response);
    };
    let isThere = false;
    ask(SIGN_OF_LIFE).then(
      () => {
        isThere = true;
      },
      () => {},
    );
    const timeUp = sleep(UNREACHABLE_MS - SILENCE_MS, undefined, { signal })
      .then(() => sleep(isThere ? SLOWEST_ANSWER_MS - UNREACHABLE_MS : 0, undefined, { signal }))
      .then(
        () => Promise.reject(new ClusterError("unreachable", "The API server did not answer in time.")),
        () => Promise.reject(new ClusterError("cancelled", "The API server had not answered.")),
      );
    return request ? Promise.race([ask(request).catch(() => timeUp), timeUp]) : timeUp;
  }

  /** Ends the proxy, which would run a failing plugin again for each request that it holds. */
  private loginFailed(proxy: KubectlProxy, { detail }: ClusterError): ClusterError {
    if (!proxy.isRetired) this.failedLogins++;
    proxy.close();
    const mayPass = this.failedLogins < LOGIN_ATTEMPTS[this.hasAnswered ? "renewal" : "first"];
    const message = `${detail}\n\n${proxy.pluginOutput()}`.trim();
    return new ClusterError(mayPass ? "unreachable" : "setup", message, "Cannot log in to the cluster");
  }
}
