export interface ExecSettings {
  apiVersion: string | null;
  command: string;
  args: string[] | null;
  env: Record<string, string | null> | null;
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
    (value) => typeof value === "string",
  );
}
