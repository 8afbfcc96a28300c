import { Agent, request } from "node:http";
import { ClusterError } from "../cluster/error.ts";
import { scratchPath } from "../system/janitor.ts";
import { debug } from "../system/log.ts";
import { describeEnding } from "../system/program.ts";
import type { Connection } from "./connection.ts";
import type { Response } from "./response.ts";

const START_TIMEOUT_MS = 15_000;
const KEPT_STDERR = 4000;
/**
 * kubectl runs a credential plugin before it connects, unless a request brings credentials of its own. So this one makes
 * the connection while the plugin runs. It is withdrawn before a distant server can get it, and kubectl keeps the connection.
 */
const HANDSHAKE: Request = { method: "GET", path: "/livez/ping", accept: "*/*", authorization: "Anonymous" };
const HANDSHAKE_MS = 20;

export interface Request {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  body?: string;
  contentType?: string;
  accept?: string;
  authorization?: string;
}

/**
 * One `kubectl proxy` on a socket in the private folder. It starts on first use, and again if it has died. No other
 * program reaches the cluster, so a credential plugin runs here alone, and its answer stays in kubectl's memory.
 */
export class KubectlProxy {
  private socket: Promise<string> | undefined;
  private running = new AbortController();
  /** The end of its standard error, which is where a credential plugin explains itself. */
  private stderr = "";
  private readonly agent = new Agent({ keepAlive: true });

  constructor(private readonly connection: Connection) {}

  /** Resolves once requests can be sent, and are sure to reach the configured cluster. */
  async open(): Promise<string> {
    this.socket ??= this.start();
    const [context, socket] = await Promise.allSettled([this.connection.defaultNamespace(), this.socket]);
    if (context.status === "rejected") throw context.reason;
    if (socket.status === "rejected") throw socket.reason;
    return socket.value;
  }

  /** A server that stays silent for `timeoutMs` counts as unreachable. */
  async send(message: Request, timeoutMs: number, signal?: AbortSignal): Promise<Response> {
    const socketPath = await this.open();
    const { method, path, body = "", contentType = "application/json", accept = "application/json" } = message;
    const headers = {
      host: "localhost",
      accept,
      "content-type": contentType,
      "content-length": Buffer.byteLength(body),
      ...(message.authorization && { authorization: message.authorization }),
    };
    const startedAt = Date.now();
    return new Promise((resolve, reject) => {
      const cancelled = (): ClusterError => new ClusterError("cancelled", "The API server had not answered.");
      if (signal?.aborted) return reject(cancelled());
      const fail = (error: Error): void =>
        reject(signal?.aborted ? cancelled() : new ClusterError("unreachable", error.message));
      // An empty server name spares Node a regular expression that is slow to compile.
      const options = { socketPath, servername: "", path, method, headers, signal, agent: this.agent };
      const outgoing = request(options, (incoming) => {
        const chunks: Buffer[] = [];
        incoming.on("data", (chunk) => chunks.push(chunk));
        incoming.on("error", fail);
        incoming.on("end", () => {
          debug(`${method} ${path} (${incoming.statusCode}, ${Date.now() - startedAt} ms)`);
          resolve({
            status: incoming.statusCode ?? 0,
            body: Buffer.concat(chunks.splice(0)),
            contentType: incoming.headers["content-type"],
            warnings: incoming.headersDistinct.warning,
            retryAfterMs: Number(incoming.headers["retry-after"]) * 1000 || undefined,
          });
        });
      });
      outgoing.setTimeout(timeoutMs, () => outgoing.destroy(new Error("The API server did not answer in time.")));
      outgoing.on("error", fail).end(body);
    });
  }

  /** Ends the proxy, and the requests that it holds. Until then, it keeps this process alive. */
  close(): void {
    this.running.abort();
  }

  /** What a credential plugin has printed, without kubectl's own log lines. */
  pluginOutput(): string {
    return this.connection.redact(this.stderr.replace(/^[IWE]\d{4} \d\d:.*\n?/gm, "").trim());
  }

  private async shakeHands(): Promise<void> {
    if (await this.connection.hasPlugin()) await this.send(HANDSHAKE, HANDSHAKE_MS);
  }

  private start(): Promise<string> {
    const socketPath = scratchPath("proxy.sock");
    const args = [
      "proxy",
      `--unix-socket=${socketPath}`,
      // The default refuses objects with names such as exec-x.
      "--reject-paths=^$",
      "--append-server-path",
    ];
    const startedAt = Date.now();
    const tooSlow = new AbortController();
    this.running = new AbortController();
    const signal = AbortSignal.any([tooSlow.signal, this.running.signal]);
    const timer = setTimeout(() => tooSlow.abort(), START_TIMEOUT_MS);
    return new Promise((resolve, reject) => {
      const onOutput = (chunk: Buffer): void => {
        // Without credentials, kubectl prints a prompt instead.
        if (!chunk.includes("Starting to serve")) return;
        clearTimeout(timer);
        debug(`kubectl ${args.join(" ")} (serving after ${Date.now() - startedAt} ms)`);
        resolve(socketPath);
        this.shakeHands().catch(() => {});
      };
      const onErrorOutput = (chunk: Buffer): void => {
        this.stderr = (this.stderr + chunk).slice(-KEPT_STDERR);
      };
      this.connection
        .run(args, { onOutput, onErrorOutput, signal })
        .then(async (result) => {
          if (result.stderr.includes("unknown flag")) await this.connection.kubectl.requireSupportedVersion();
          if (result.stdout.includes("Please enter Username")) {
            throw new ClusterError(
              "setup",
              "Set token, a client certificate or exec.",
              "The provider has no credentials",
            );
          }
          const ending = tooSlow.signal.aborted ? "timed out" : describeEnding(result);
          throw new ClusterError("setup", result.stderr.trim(), `kubectl proxy did not start (${ending})`);
        })
        .catch((error) => {
          clearTimeout(timer);
          this.socket = undefined;
          reject(error);
        });
    });
  }
}
