import { once } from "node:events";
import { readFile } from "node:fs/promises";
import type { RequestListener } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { ClusterAccess } from "../control-plane.ts";
import { type Client, createClient } from "./client.ts";
import { logOf, type Pod, statusOf } from "./pod.ts";

const NAME = "stand-in";
const LABELS: Record<string, string> = {
  "kubernetes.io/hostname": NAME,
  "kubernetes.io/os": "linux",
  "kubernetes.io/arch": "amd64",
};
const UNSCHEDULABLE = {
  type: "PodScheduled",
  status: "False",
  reason: "Unschedulable",
  message: "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.",
};
const RETRY_MS = 250;

type Write = [method: string, subresource: string, body: object];

/** Stands in for the scheduler and for one node's kubelet, in this process. Returns how to stop it. */
export async function startNode({ server, token, caFile }: ClusterAccess, keyFile: string): Promise<() => void> {
  const [cert, key] = await Promise.all([readFile(caFile), readFile(keyFile)]);
  const client = createClient(server, token, cert);
  const pods = new Map<string, Pod>();
  const kubelet = createServer({ cert, key }, serveLogs(pods)).listen(0, "127.0.0.1");
  await once(kubelet, "listening");
  const stopping = new AbortController();
  const stop = (): void => {
    stopping.abort();
    client.close();
    kubelet.close().closeAllConnections();
  };
  await register(client, (kubelet.address() as AddressInfo).port).catch((error) => {
    stop();
    throw error;
  });
  void tendPods(client, pods, stopping.signal);
  return stop;
}

async function register(client: Client, port: number): Promise<void> {
  const status = {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
    conditions: [{ type: "Ready", status: "True" }],
  };
  await client.send("POST", "/api/v1/nodes", { metadata: { name: NAME, labels: LABELS }, status });
  // Admission taints a new node as not ready, which would keep DaemonSets off it.
  await client.send("PATCH", `/api/v1/nodes/${NAME}`, { spec: { taints: null } });
}

/** The one write that takes a pod further. Its result comes back through the watch. */
function nextWrite(pod: Pod): Write | undefined {
  const { metadata, spec, status } = pod;
  const hasEnded = ["Succeeded", "Failed"].includes(status.phase);
  // The uid keeps a late write off a StatefulSet's next pod of the same name.
  const { name, uid } = metadata;
  const report = (fields: object): Write => ["PATCH", "/status", { metadata: { uid }, status: fields }];
  if (metadata.deletionTimestamp) {
    return hasEnded ? ["DELETE", "", { gracePeriodSeconds: 0, preconditions: { uid } }] : report({ phase: "Failed" });
  }
  if (hasEnded || spec.schedulingGates?.length) return undefined;
  if (spec.nodeName) return report(statusOf(pod));
  const fits = Object.entries(spec.nodeSelector ?? {}).every(([label, value]) => LABELS[label] === value);
  if (!fits) return report({ conditions: [UNSCHEDULABLE] });
  return ["POST", "/binding", { metadata: { name, uid }, target: { name: NAME } }];
}

async function tendPods(client: Client, pods: Map<string, Pod>, signal: AbortSignal): Promise<void> {
  const lastWrites = new Map<string, string>();
  const tend = async (key: string): Promise<void> => {
    const pod = pods.get(key);
    const write = pod && nextWrite(pod);
    if (!write || signal.aborted || lastWrites.get(key) === JSON.stringify(write)) return;
    lastWrites.set(key, JSON.stringify(write));
    const [method, subresource, body] = write;
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}${subresource}`;
    await client.send(method, path, body).catch(async ({ status = 500 }) => {
      // A refusal means that the pod has changed or gone, and the watch will say so.
      if (status < 500 && status !== 429) return;
      lastWrites.delete(key);
      await sleep(RETRY_MS);
      void tend(key);
    });
  };
  const follow = async (): Promise<void> => {
    for await (const { type, object } of client.watch<Pod>("/api/v1/pods")) {
      const key = `${object.metadata.namespace}/${object.metadata.name}`;
      if (type === "DELETED") for (const map of [pods, lastWrites]) map.delete(key);
      else if (type !== "ERROR") pods.set(key, object);
      void tend(key);
    }
  };
  // The API server ends every watch in time, and a test may restart it.
  while (!signal.aborted) await follow().catch(() => sleep(RETRY_MS));
}

/** Answers the API server's `/containerLogs/NAMESPACE/POD/CONTAINER`. */
function serveLogs(pods: Map<string, Pod>): RequestListener {
  return (incoming, outgoing) => {
    const { pathname, searchParams } = new URL(incoming.url ?? "", "https://127.0.0.1");
    const [, , namespace, name, container = ""] = pathname.split("/");
    const pod = pods.get(`${namespace}/${name}`);
    const lines = pod && logOf(pod, container)?.slice(-Number(searchParams.get("tailLines") ?? Infinity));
    if (lines) outgoing.end(`${lines.join("\n")}\n`);
    else outgoing.writeHead(400).end(`container "${container}" in pod "${name}" is waiting to start`);
  };
}
