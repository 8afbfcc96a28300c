import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scratchPath } from "../system/janitor.ts";
import type { Request, Response } from "./message.ts";

const ORIGIN_HEADERS = ["user-agent", "kubectl-command", "kubectl-session"];

type Handler = (request: Request) => Promise<Response>;

/** One program's way into the gateway. */
export interface Pass {
  /** Points kubectl or Helm at the gateway. */
  env: { KUBECONFIG: string; KUBECACHEDIR: string };
  /** A private folder that goes with the pass. */
  folder: string;
  revoke(): void;
}

/**
 * Stands in for the API server on loopback, so that no program but `kubectl proxy` needs the cluster's credentials.
 * Any user of the machine can reach the port, so each request must bear the password of a pass.
 */
export class Gateway {
  private readonly handlers = new Map<string | undefined, Handler>();
  private port: Promise<number> | undefined;

  async admit(handler: Handler): Promise<Pass> {
    this.port ??= this.listen();
    const login = `gateway:${randomUUID()}`;
    // Over plain HTTP, a kubeconfig's user is not sent, but a login in the address is.
    const server = `http://${login}@127.0.0.1:${await this.port}`;
    const folder = scratchPath("gateway");
    // No later program could use a cache, and writing one takes a folder for each API group.
    const env = { KUBECONFIG: join(folder, "kubeconfig"), KUBECACHEDIR: devNull };
    mkdirSync(folder, { mode: 0o700 });
    writeFileSync(env.KUBECONFIG, kubeconfigFor(server), { mode: 0o600 });
    const authorization = `Basic ${btoa(login)}`;
    this.handlers.set(authorization, handler);
    const revoke = (): void => {
      this.handlers.delete(authorization);
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    };
    return { env, folder, revoke };
  }

  private async listen(): Promise<number> {
    const server = createServer((incoming, outgoing) => {
      this.answer(incoming, outgoing).catch((error: Error) => outgoing.writeHead(502).end(error.message));
    });
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return (server.address() as AddressInfo).port;
  }

  private async answer(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { method, url: path = "", headers } = incoming;
    const handler = this.handlers.get(headers.authorization);
    if (!handler) return void outgoing.writeHead(401, { connection: "close" }).end();
    const { accept, "content-type": contentType } = headers;
    const origin = Object.fromEntries(Object.entries(headers).filter(([name]) => ORIGIN_HEADERS.includes(name)));
    const body = await text(incoming);
    const response = await handler({ method, path, accept, contentType, origin, body } as Request);
    outgoing.setHeader("content-type", response.contentType ?? "application/json");
    outgoing.writeHead(response.status).end(response.body);
  }
}

function kubeconfigFor(server: string): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "gateway", cluster: { server } }],
    contexts: [{ name: "gateway", context: { cluster: "gateway" } }],
    "current-context": "gateway",
  });
}
