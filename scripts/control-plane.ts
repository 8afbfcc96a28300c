import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { openSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa, type ResultPromise } from "execa";
import { startNode } from "./node/node.ts";
import { tool } from "./tools.ts";

const CONTROLLERS =
  "namespace,garbagecollector,serviceaccount,clusterrole-aggregation,pvc-protection,pv-protection,ttl-after-finished";
const WORKLOAD_CONTROLLERS = "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,resourcequota";
const START_TIMEOUT_MS = 120_000;

/** How to reach a control plane as its administrator. */
export interface ClusterAccess {
  kubeconfig: string;
  server: string;
  token: string;
  caFile: string;
}

export interface ControlPlane {
  access: ClusterAccess;
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  stop(): Promise<void>;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export function kubeconfigText(cluster: object, user: object, namespace?: string): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "local", cluster }],
    users: [{ name: "local", user }],
    contexts: [{ name: "local", context: { cluster: "local", user: "local", namespace } }],
    "current-context": "local",
  });
}

/**
 * etcd, kube-apiserver and the controller manager, on loopback. With `rollsOut`, workloads get pods, and a stand-in
 * node reports on them as node/pod.ts says. No container ever runs.
 */
export async function startControlPlane(
  apiServerFlags: string[] = [],
  signal?: AbortSignal,
  { rollsOut = false } = {},
): Promise<ControlPlane> {
  const dir = await mkdtemp(join(tmpdir(), "k8s-control-plane-"));
  const file = (name: string): string => join(dir, name);
  const [clientPort, peerPort, apiPort] = await Promise.all([freePort(), freePort(), freePort()]);
  const etcdUrl = `http://127.0.0.1:${clientPort}`;
  const peerUrl = `http://127.0.0.1:${peerPort}`;
  const access: ClusterAccess = {
    kubeconfig: file("kubeconfig"),
    server: `https://127.0.0.1:${apiPort}`,
    token: randomUUID(),
    caFile: file("apiserver.crt"),
  };
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  await writeFile(file("accounts.key"), privateKey.export({ type: "sec1", format: "pem" }));
  await writeFile(file("tokens.csv"), `${access.token},admin,admin,system:masters\n`);
  await writeFile(
    access.kubeconfig,
    kubeconfigText({ server: access.server, "certificate-authority": access.caFile }, { token: access.token }),
  );

  const running = new Map<string, ResultPromise>();
  const start = (name: string, flags: string[]): void => {
    const log = openSync(file(`${name}.log`), "a") as 3;
    running.set(name, execa(tool(name), flags, { stdio: ["ignore", log, log], reject: false, killSignal: "SIGKILL" }));
  };
  const end = async (name: string): Promise<void> => {
    running.get(name)?.kill();
    await running.get(name);
  };
  let stopNode: (() => void) | undefined;
  const stop = async (): Promise<void> => {
    stopNode?.();
    await Promise.all([...running.keys()].map(end));
    await rm(dir, { recursive: true, force: true });
  };
  const awaitPath = async (path: string): Promise<void> => {
    const args = ["--kubeconfig", access.kubeconfig, "--cache-dir", file("cache"), "get", "--raw", path];
    for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline && !signal?.aborted; await sleep(250)) {
      if (!(await execa(tool("kubectl"), args, { reject: false })).failed) return;
    }
    const log = await readFile(file("kube-apiserver.log"), "utf8");
    await stop();
    throw new Error(`The control plane did not serve ${path}:\n${log.slice(-2000)}`);
  };
  const startApiServer = async (): Promise<void> => {
    start("kube-apiserver", [
      `--etcd-servers=${etcdUrl}`,
      `--cert-dir=${dir}`,
      `--secure-port=${apiPort}`,
      // With these, a manifest's webhooks and APIServices cannot make the server dial out.
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--service-cluster-ip-range=127.96.0.0/16",
      "--enable-aggregator-routing=true",
      "--endpoint-reconciler-type=none",
      "--authorization-mode=RBAC",
      "--allow-privileged=true",
      `--token-auth-file=${file("tokens.csv")}`,
      "--service-account-issuer=https://kubernetes.default.svc",
      `--service-account-key-file=${file("accounts.key")}`,
      `--service-account-signing-key-file=${file("accounts.key")}`,
      ...apiServerFlags,
    ]);
    await awaitPath("/readyz");
  };

  start("etcd", [
    `--data-dir=${file("etcd")}`,
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    "--unsafe-no-fsync",
  ]);
  await startApiServer();
  start("kube-controller-manager", [
    `--kubeconfig=${access.kubeconfig}`,
    `--controllers=${CONTROLLERS}${rollsOut ? `,${WORKLOAD_CONTROLLERS}` : ""}`,
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=200",
    "--kube-api-burst=400",
  ]);
  await awaitPath("/api/v1/namespaces/default/serviceaccounts/default");
  if (rollsOut) {
    stopNode = await startNode(access, file("apiserver.key")).catch(async (error) => {
      await stop();
      throw error;
    });
  }
  return { access, startApiServer, stopApiServer: () => end("kube-apiserver"), stop };
}
