import type { ProviderValues } from "../../schema/provider.ts";
import { Problem } from "../diagnostics.ts";
import { type ConnectionSettings, settingsFromEnvironment } from "../kubectl/settings.ts";

const NEVER_EMPTY = [
  "kubeconfig",
  "config_path",
  "kubeconfig_content",
  "kubeconfig_context",
  "config_context",
  "host",
] as const;

export function settingsOf({ kubectl_path, ...config }: ProviderValues): ConnectionSettings {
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
