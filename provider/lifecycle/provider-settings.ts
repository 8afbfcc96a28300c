import { delimiter } from "node:path";
import type { ConnectionValues } from "../../schema/provider.ts";
import { type Diagnostic, Problem, warning } from "../diagnostics.ts";
import type { ConnectionSettings } from "../kubectl/settings.ts";

type Argument = keyof ConnectionValues;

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
  KUBE_INSECURE: "insecure",
  KUBE_TLS_SERVER_NAME: "tlsServerName",
  KUBE_PROXY_URL: "proxyUrl",
} as const satisfies Record<string, keyof ConnectionSettings>;
type Variable = keyof typeof VARIABLES;

const ALL_VARIABLES = Object.keys(VARIABLES) as Variable[];
/** These arguments have HashiCorp's names. As there, these variables give whichever of the pair the block lacks. */
const PAIRED_ARGUMENTS: Argument[] = ["config_path", "config_paths", "config_context"];
const PAIRED_VARIABLES: Variable[] = ["KUBE_CONFIG_PATHS", "KUBE_CONFIG_PATH", "KUBE_CTX"];
const SOURCES = ["kubeconfig", "config_path", "config_paths", "kubeconfig_content"] as const;
const CONTEXTS = ["kubeconfig_context", "config_context"] as const;

/** The settings of the provider block, with the variables that apply to it. */
export function settingsOf(config: ConnectionValues, env: NodeJS.ProcessEnv): ConnectionSettings {
  checkArguments(config, "provider block");
  const settings = merge(config, env);
  // A CI secret that is not defined arrives as an empty variable. The ambient kubeconfig would be another cluster.
  const empty = ["KUBE_HOST", ...PAIRED_VARIABLES].find((name) => env[name] === "");
  if (empty && isEmpty(config) && !settings.host && !settings.kubeconfig && !settings.context) {
    throw new Problem(`${empty} is empty`, "Set it, or unset it to use kubectl's own configuration.");
  }
  return settings;
}

/** The settings of an entry of `clusters`, which owes nothing to the environment. */
export function settingsOfEntry(name: string, entry: ConnectionValues | null): ConnectionSettings {
  const subject = `clusters[${JSON.stringify(name)}]`;
  if (entry === null || (entry.host === null && SOURCES.every((source) => entry[source] === null))) {
    throw new Problem(
      `${subject} names no cluster`,
      'An entry inherits nothing from the provider block or the environment. Set host, or a kubeconfig such as "~/.kube/config".',
    );
  }
  checkArguments(entry, subject);
  return merge(entry, {});
}

/** A warning if variables are set that would have led elsewhere, had the block been empty. */
export function ignoredVariables(config: ConnectionValues, env: NodeJS.ProcessEnv): Diagnostic[] {
  const [heeded, settings] = [heededVariables(config), merge(config, env)];
  const ignored = ALL_VARIABLES.filter((name) => {
    const value = fromVariables([name], env)[VARIABLES[name]];
    return value && !heeded.includes(name) && value !== settings[VARIABLES[name]];
  });
  if (ignored.length === 0) return [];
  return [
    warning(
      `${ignored.join(", ")} ${ignored.length > 1 ? "are" : "is"} set, but ignored`,
      "A provider block with connection arguments does not read the KUBE_* variables, except that config_path, " +
        "config_paths and config_context combine with KUBE_CONFIG_PATH, KUBE_CONFIG_PATHS and KUBE_CTX. " +
        "Move the setting into the block, or unset the variable.",
    ),
  ];
}

function heededVariables(config: ConnectionValues): Variable[] {
  if (isEmpty(config)) return ALL_VARIABLES;
  const isSet = (name: Argument): boolean => config[name] !== null;
  if (isSet("host") || !PAIRED_ARGUMENTS.some(isSet)) return [];
  const hasOwnSource = isSet("kubeconfig") || isSet("kubeconfig_content");
  return PAIRED_VARIABLES.filter((name) => (name === "KUBE_CTX" ? !isSet("kubeconfig_context") : !hasOwnSource));
}

function isEmpty({ kubectl_path, ...connection }: ConnectionValues): boolean {
  return Object.values(connection).every((value) => value === null);
}

function merge(config: ConnectionValues, env: NodeJS.ProcessEnv): ConnectionSettings {
  const { exec } = config;
  const settings = {
    kubectlPath: config.kubectl_path || null,
    kubeconfig: config.kubeconfig ?? config.config_path ?? textOf(config.config_paths),
    kubeconfigContent: config.kubeconfig_content,
    context: config.kubeconfig_context ?? config.config_context,
    host: config.host,
    token: config.token,
    clusterCaCertificate: config.cluster_ca_certificate,
    clientCertificate: config.client_certificate,
    clientKey: config.client_key,
    insecure: config.insecure,
    tlsServerName: config.tls_server_name,
    proxyUrl: config.proxy_url,
    exec: exec && { apiVersion: exec.api_version, command: exec.command, args: exec.args, env: exec.env },
  } satisfies { [K in keyof ConnectionSettings]: unknown };
  const given = Object.entries(settings).filter(([, value]) => value !== null);
  return { ...fromVariables(heededVariables(config), env), ...Object.fromEntries(given) };
}

function fromVariables(names: Variable[], env: NodeJS.ProcessEnv): ConnectionSettings {
  const read = (name: Variable, text = ""): unknown => (name === "KUBE_INSECURE" ? /^(?:1|t|true)$/i.test(text) : text);
  return Object.fromEntries(names.filter((name) => env[name]).map((name) => [VARIABLES[name], read(name, env[name])]));
}

function checkArguments(config: ConnectionValues, subject: string): void {
  const refuse = (summary: string, detail: string): never => {
    throw new Problem(`Invalid ${subject}: ${summary}`, detail);
  };
  const deciding = config.host === null ? [...SOURCES, ...CONTEXTS] : (["host"] as const);
  const empty = deciding.find((name) => textOf(config[name])?.trim() === "");
  if (empty) {
    refuse(
      `${empty} is empty`,
      "The provider does not fall back to the ambient kubeconfig, which may be another cluster's.",
    );
  }
  for (const names of [SOURCES, CONTEXTS]) {
    const given = names.filter((name) => config[name] !== null);
    const values = new Set(given.map((name) => textOf(config[name])));
    if (values.size > 1) refuse(`${given.join(" and ")} conflict`, "Set only one.");
  }
  if (config.exec && !config.exec.command) refuse("exec has no command", "Name the credential plugin.");
}

/** A list of paths is joined as in KUBECONFIG. */
function textOf(value: string | string[] | null): string | null {
  return Array.isArray(value) ? value.filter(Boolean).join(delimiter) : value;
}
