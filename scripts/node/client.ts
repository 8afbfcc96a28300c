import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export interface Client {
  /** A PATCH is a JSON merge patch. Rejects unless the server agrees. */
  send(method: string, path: string, body: object): Promise<void>;
  /** Every object of a collection, then each change, until the connection ends. */
  watch<T>(path: string): AsyncIterable<{ type: string; object: T }>;
  close(): void;
}

/** Plain requests to the API server. A kubectl for each pod would cost more than the rest of the control plane. */
export function createClient(server: string, token: string, ca: Buffer): Client {
  const agent = new Agent({ ca, keepAlive: true });
  const open = async (method: string, path: string, body?: object): Promise<IncomingMessage> => {
    const payload = body ? JSON.stringify(body) : "";
    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "content-length": Buffer.byteLength(payload),
    };
    const outgoing = request(server + path, { method, agent, headers }).end(payload);
    // Once the answer has begun, its own stream reports a broken connection.
    outgoing.on("error", () => {});
    const [response] = (await once(outgoing, "response")) as [IncomingMessage];
    if ((response.statusCode ?? 0) < 300) return response;
    throw Object.assign(new Error(`${method} ${path}: ${await text(response)}`), { status: response.statusCode });
  };
  return {
    send: async (method, path, body) => void (await text(await open(method, path, body))),
    async *watch(path) {
      const input = await open("GET", `${path}?watch=true`);
      for await (const line of createInterface({ input })) yield JSON.parse(line);
    },
    close: () => agent.destroy(),
  };
}
