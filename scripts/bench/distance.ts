import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { ClusterAccess } from "../control-plane.ts";

export const ROUND_TRIP_MS = 50;
export const PLUGIN_SECONDS = 0.7;

/** A way to the control plane that is as slow as the way to a managed cluster. */
export interface Distance {
  server: string;
  /** The `user` of a kubeconfig. */
  user: object;
  /** Starts counting. The function that it returns gives the count. */
  watch(): Promise<() => Promise<{ pluginRuns: number }>>;
  stop(): Promise<void>;
}

export async function createDistance(dir: string, { server, token }: ClusterAccess): Promise<Distance> {
  const [plugin, log] = [join(dir, "plugin"), join(dir, "plugin.log")];
  const apiVersion = "client.authentication.k8s.io/v1beta1";
  const credential = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token } });
  await writeFile(plugin, `#!/bin/sh\necho >> "$1"\nsleep ${PLUGIN_SECONDS}\necho '${credential}'\n`, { mode: 0o700 });

  const options = { allowHalfOpen: true, noDelay: true };
  const relay = createServer(options, (client) => {
    const upstream = connect({ ...options, host: "127.0.0.1", port: Number(new URL(server).port) });
    // TCP's own handshake takes a round trip too.
    forward(client, upstream, performance.now() + ROUND_TRIP_MS);
    forward(upstream, client, 0);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  return {
    server: `https://127.0.0.1:${(relay.address() as AddressInfo).port}`,
    user: { exec: { apiVersion, command: plugin, args: [log] } },
    async watch() {
      await writeFile(log, "");
      return async () => ({ pluginRuns: (await readFile(log)).length });
    },
    stop: async () => void relay.close(),
  };
}

/** Passes each event on in order, half a round trip after it, or after `notBefore`. */
function forward(from: Socket, to: Socket, notBefore: number): void {
  const queue: (() => void)[] = [];
  const later = (event: () => void): void => {
    queue.push(event);
    setTimeout(() => queue.shift()?.(), Math.max(0, notBefore - performance.now()) + ROUND_TRIP_MS / 2);
  };
  from.on("data", (chunk) => later(() => to.write(chunk)));
  from.on("end", () => later(() => to.end()));
  from.on("error", () => later(() => to.destroy()));
}
