import { Problem } from "../diagnostics.ts";

export interface ExecSettings {
  apiVersion: string | null;
  command: string;
  args: string[] | null;
  env: Record<string, string> | null;
}

/** How to reach a cluster. With nothing set, kubectl's own rules apply. */
export interface ConnectionSettings {
  /** A path, or several joined as in KUBECONFIG. */
  kubeconfig?: string;
  kubeconfigContent?: string;
  context?: string;
  contextCluster?: string;
  contextUser?: string;
  host?: string;
  token?: string;
  clusterCaCertificate?: string;
  clientCertificate?: string;
  clientKey?: string;
  insecure?: boolean;
  tlsServerName?: string;
  proxyUrl?: string;
  exec?: ExecSettings;
  kubectlPath?: string;
}

/** The variables of HashiCorp's provider. Where two set the same thing, the later wins. */
const VARIABLES = {
  KUBE_CONFIG_PATHS: "kubeconfig",
  KUBE_CONFIG_PATH: "kubeconfig",
  KUBE_CTX: "context",
  KUBE_CTX_CLUSTER: "contextCluster",
  KUBE_CTX_AUTH_INFO: "contextUser",
  KUBE_HOST: "host",
  KUBE_TOKEN: "token",
  KUBE_CLUSTER_CA_CERT_DATA: "clusterCaCertificate",
  KUBE_CLIENT_CERT_DATA: "clientCertificate",
  KUBE_CLIENT_KEY_DATA: "clientKey",
  KUBE_TLS_SERVER_NAME: "tlsServerName",
  KUBE_PROXY_URL: "proxyUrl",
} as const satisfies Record<string, keyof ConnectionSettings>;

export function settingsFromEnvironment(env: NodeJS.ProcessEnv): ConnectionSettings {
  const settings: ConnectionSettings = {};
  for (const [variable, setting] of Object.entries(VARIABLES)) {
    if (env[variable]) settings[setting] = env[variable];
  }
  if (env.KUBE_INSECURE) settings.insecure = /^(?:1|t|true)$/i.test(env.KUBE_INSECURE);
  // A CI secret that is not defined arrives as an empty variable. The ambient kubeconfig would be another cluster.
  const empty = ["KUBE_HOST", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", "KUBE_CTX"].find((name) => env[name] === "");
  if (empty && !settings.host && !settings.kubeconfig && !settings.context) {
    throw new Problem(`${empty} is empty`, "Set it, or unset it to use kubectl's own configuration.");
  }
  return settings;
}

export function hasInlineSettings(settings: ConnectionSettings): boolean {
  const { token, clusterCaCertificate, clientCertificate, clientKey, tlsServerName, proxyUrl, exec } = settings;
  const values = [token, clusterCaCertificate, clientCertificate, clientKey, tlsServerName, proxyUrl, exec];
  return Boolean(settings.insecure) || values.some((value) => value !== undefined);
}

/** The strings that no message may show. */
export function credentialsIn({ token, clientKey, exec, kubeconfigContent = "" }: ConnectionSettings): string[] {
  const inKubeconfig = kubeconfigContent.matchAll(
    /(?:token|password|secret|key-data|value)["']?\s*:\s*["']?([^\s"',}]+)/g,
  );
  return [token, clientKey, ...Object.values(exec?.env ?? {}), ...[...inKubeconfig].map((match) => match[1])].filter(
    (value) => value !== undefined,
  );
}
