import { setMaxListeners } from "node:events";
import type { ProviderValues } from "../../schema/provider.ts";
import type { Cluster } from "../kubectl/cluster.ts";
import { type ConnectionSettings, settingsFromEnvironment } from "../kubectl/settings.ts";
import { Problem } from "../manifest/problem.ts";
import { isWhollyKnown, known, type Pending } from "../plugin/values.ts";

/** One provider block, for the life of one process. */
export interface Session {
  config: Pending<ProviderValues> | undefined;
  stopped: AbortSignal;
  cluster?: Promise<Cluster>;
  /** The ids of resources that this process has refreshed. The process that applies refreshes none. */
  refreshed: Set<string>;
}

/** False while the cluster is still to be created. Nothing may then be asked of any server. */
export function isClusterKnown({ config }: Session): boolean {
  return config !== undefined && isWhollyKnown(config);
}

export function kubectlPathOf({ config }: Session): string {
  return known(config?.kubectl_path) || "kubectl";
}

export async function clusterOf(session: Session): Promise<Cluster> {
  const { config, stopped } = session;
  if (config === undefined || !isWhollyKnown(config)) {
    throw new Problem(
      "The provider's settings are not known yet",
      "They depend on something that this apply creates. Give a data source depends_on on it, or apply that first.",
    );
  }
  const settings = settingsOf(config);
  setMaxListeners(0, stopped);
  session.cluster ??= import("../kubectl/cluster.ts").then(({ Cluster }) => new Cluster(settings, stopped));
  return session.cluster;
}

const NEVER_EMPTY = [
  "kubeconfig",
  "config_path",
  "kubeconfig_content",
  "kubeconfig_context",
  "config_context",
  "host",
] as const;

function settingsOf({ kubectl_path, ...config }: ProviderValues): ConnectionSettings {
  const kubectlPath = kubectl_path || undefined;
  if (Object.values(config).every((value) => value === null))
    return { ...settingsFromEnvironment(process.env), kubectlPath };

  const refuse = (summary: string, detail: string): never => {
    throw new Problem(`Invalid provider block: ${summary}`, detail);
  };
  const empty = NEVER_EMPTY.find((name) => config[name]?.trim() === "");
  if (empty && (empty === "host" || config.host === null)) {
    refuse(
      `${empty} is empty`,
      "The provider does not fall back to the ambient kubeconfig, which may be another cluster's.",
    );
  }
  for (const names of [
    ["kubeconfig", "config_path", "kubeconfig_content"],
    ["kubeconfig_context", "config_context"],
  ] as const) {
    const given = names.filter((name) => config[name] !== null);
    if (new Set(given.map((name) => config[name])).size > 1) refuse(`${given.join(" and ")} conflict`, "Set only one.");
  }
  const { exec } = config;
  if (exec && !exec.command) refuse("exec has no command", "Name the credential plugin.");

  return {
    kubectlPath,
    kubeconfig: config.kubeconfig ?? config.config_path ?? undefined,
    kubeconfigContent: config.kubeconfig_content ?? undefined,
    context: config.kubeconfig_context ?? config.config_context ?? undefined,
    host: config.host ?? undefined,
    token: config.token ?? undefined,
    clusterCaCertificate: config.cluster_ca_certificate ?? undefined,
    clientCertificate: config.client_certificate ?? undefined,
    clientKey: config.client_key ?? undefined,
    insecure: config.insecure ?? undefined,
    tlsServerName: config.tls_server_name ?? undefined,
    proxyUrl: config.proxy_url ?? undefined,
    exec: exec
      ? { apiVersion: exec.api_version, command: exec.command ?? "", args: exec.args, env: exec.env }
      : undefined,
  };
}
