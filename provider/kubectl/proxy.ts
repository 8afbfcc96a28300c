import { Agent, request } from "node:http";
import { ClusterError } from "../cluster/error.ts";
import { scratchPath } from "../system/janitor.ts";
import { debug } from "../system/log.ts";
import { describeEnding } from "../system/program.ts";
import type { Connection } from "./connection.ts";
import type { Response } from "./response.ts";

const START_TIMEOUT_MS = 15_000;

export interface Request {
  method: "GET" | "POST" | "PATCH";
  path: string;
  body?: string;
  contentType?: string;
  accept?: string;
}

/** One `kubectl proxy` on a socket in the private folder. It starts on first use, and again if it has died. */
export class KubectlProxy {
  private socket: Promise<string> | undefined;
  private readonly closing = new AbortController();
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

  async send(
    { method, path, body, contentType = "application/json", accept = "application/json" }: Request,
    timeoutMs: number,
  ): Promise<Response> {
    const socketPath = await this.open();
    const headers = { host: "localhost", accept, "content-type": contentType };
    return new Promise((resolve, reject) => {
      const fail = (error: Error): void => reject(new ClusterError("unreachable", error.message));
      const outgoing = request({ socketPath, path, method, headers, agent: this.agent }, (incoming) => {
        const chunks: Buffer[] = [];
        incoming.on("data", (chunk) => chunks.push(chunk));
        incoming.on("error", fail);
        incoming.on("end", () =>
          resolve({
            status: incoming.statusCode ?? 0,
            text: Buffer.concat(chunks).toString(),
            warnings: incoming.headersDistinct.warning ?? [],
            retryAfterMs: Number(incoming.headers["retry-after"]) * 1000 || undefined,
          }),
        );
      });
      outgoing.setTimeout(timeoutMs, () => outgoing.destroy(new Error("The API server did not answer in time.")));
      outgoing.on("error", fail).end(body);
    });
  }

  /** Ends the proxy for good. Until then, it keeps this process alive. */
  close(): void {
    this.closing.abort();
  }

  private start(): Promise<string> {
    const socketPath = scratchPath("proxy.sock");
    const args = [
      "proxy",
      `--unix-socket=${socketPath}`,
      // The default refuses objects with names such as exec-x.
      "--reject-paths=^$",
      "--reject-methods=^(PUT|DELETE)$",
      "--append-server-path",
    ];
    const startedAt = performance.now();
    const tooSlow = new AbortController();
    const signal = AbortSignal.any([tooSlow.signal, this.closing.signal]);
    const timer = setTimeout(() => tooSlow.abort(), START_TIMEOUT_MS);
    return new Promise((resolve, reject) => {
      const onOutput = (chunk: Buffer): void => {
        // Without credentials, kubectl prints a prompt instead.
        if (!chunk.includes("Starting to serve")) return;
        clearTimeout(timer);
        debug(`kubectl ${args.join(" ")} (serving after ${Math.round(performance.now() - startedAt)} ms)`);
        resolve(socketPath);
      };
      this.connection
        .run(args, { onOutput, signal })
        .then(async (result) => {
          if (result.stderr.includes("unknown flag")) await this.connection.requireSupportedVersion();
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
