import { Agent, request } from "node:http";
import { ClusterError } from "../cluster/error.ts";
import { scratchPath } from "../system/janitor.ts";
import { debug } from "../system/log.ts";
import { describeEnding } from "../system/program.ts";
import type { Connection } from "./connection.ts";
import type { Request, Response } from "./message.ts";

const START_TIMEOUT_MS = 15_000;
const KEPT_STDERR = 4000;
/** A request that has had no byte for this long may be on a dead connection, or behind a plugin that hangs. */
export const SILENCE_MS = 10_000;

/**
 * One `kubectl proxy` on a socket in the private folder. No other program reaches the cluster, so a credential plugin
 * runs here alone, and its answer stays in kubectl's memory.
 */
export class KubectlProxy {
  /** Resolves once it serves. */
  readonly started: Promise<void>;
  /** It has ended, or is to take no more requests. */
  isRetired = false;
  private readonly socketPath = scratchPath("proxy.sock");
  private readonly running = new AbortController();
  private readonly agent = new Agent({ keepAlive: true });
  /** The end of its standard error, which is where a credential plugin explains itself. */
  private stderr = "";
  private pending = 0;

  constructor(private readonly connection: Connection) {
    this.started = this.start();
  }

  async send(message: Request, signal?: AbortSignal, onSilence?: () => void): Promise<Response> {
    this.pending++;
    try {
      return await this.exchange(message, signal, onSilence);
    } catch (error) {
      if (signal?.aborted) throw new ClusterError("cancelled", "The API server had not answered.");
      throw new ClusterError("unreachable", (error as Error).message);
    } finally {
      if (--this.pending === 0 && this.isRetired) this.close();
    }
  }

  /** Ends it once the requests that it holds have ended. */
  retire(): void {
    this.isRetired = true;
    if (this.pending === 0) this.close();
  }

  /** Ends it, and the requests that it holds. Until then, it keeps this process alive. */
  close(): void {
    this.isRetired = true;
    this.running.abort();
  }

  /** What a credential plugin has printed, without kubectl's own log lines. */
  pluginOutput(): string {
    return this.connection.redact(this.stderr.replace(/^[IWE]\d{4} \d\d:.*\n?/gm, "").trim());
  }

  private exchange(message: Request, signal?: AbortSignal, onSilence?: () => void): Promise<Response> {
    const { method, path, body = "", contentType = "application/json", accept = "application/json" } = message;
    // A chunked body would cost the connection.
    const length = Buffer.byteLength(body);
    const headers = {
      ...message.origin,
      host: "localhost",
      accept,
      "content-type": contentType,
      "content-length": length,
    };
    const { socketPath, agent } = this;
    const startedAt = Date.now();
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const outgoing = request({ socketPath, path, method, headers, signal, agent }, (incoming) => {
        const chunks: Buffer[] = [];
        incoming.on("data", (chunk) => chunks.push(chunk));
        incoming.on("error", reject);
        incoming.on("end", () => {
          debug(`${method} ${path} (${incoming.statusCode}, ${Date.now() - startedAt} ms)`);
          resolve({
            status: incoming.statusCode ?? 0,
            body: Buffer.concat(chunks.splice(0)),
            contentType: incoming.headers["content-type"],
            location: incoming.headers.location,
            warnings: incoming.headersDistinct.warning,
            retryAfterMs: Number(incoming.headers["retry-after"]) * 1000 || undefined,
          });
        });
      });
      outgoing.setTimeout(SILENCE_MS, onSilence).on("error", reject).end(body);
    });
  }

  private start(): Promise<void> {
    const args = [
      "proxy",
      `--unix-socket=${this.socketPath}`,
      // The default refuses objects with names such as exec-x.
      "--reject-paths=^$",
      "--append-server-path",
    ];
    const startedAt = Date.now();
    const { signal } = this.running;
    const timer = setTimeout(() => this.running.abort("timed out"), START_TIMEOUT_MS);
    return new Promise((resolve, reject) => {
      const onOutput = (chunk: Buffer): void => {
        // Without credentials, kubectl prints a prompt instead.
        if (!chunk.includes("Starting to serve")) return;
        clearTimeout(timer);
        debug(`kubectl ${args.join(" ")} (serving after ${Date.now() - startedAt} ms)`);
        resolve();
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
          const ending = signal.reason === "timed out" ? signal.reason : describeEnding(result);
          const detail = `${result.stderr.trim()}\n\nkubectl is ${(await this.connection.kubectl.tool()).description}.`;
          throw new ClusterError("setup", detail.trim(), `kubectl proxy did not start (${ending})`);
        })
        .catch((error) => {
          clearTimeout(timer);
          this.isRetired = true;
          reject(error);
        });
    });
  }
}
