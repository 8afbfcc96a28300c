import { isAbsolute, resolve } from "node:path";
import { ClusterError } from "../cluster/error.ts";
import { listSome } from "../diagnostics.ts";
import { type JsonObject, listAt, mapObject, objectAt, textAt, withAt } from "../kube/object/json.ts";
import { expandHome } from "../system/home.ts";
import type { ConnectionSettings, ExecSettings } from "./settings.ts";

/** Of the entries that the provider writes. It must not be one of the user's. */
const NAME = "terraform-provider-k8s";
/** Whom the user acts as. That limits its rights, so it outlives a change of credentials. */
const IMPERSONATION = /^as(?:-|$)/;
const TRUST = /^(?:certificate-authority|insecure-skip-tls-verify)/;
/** kubectl looks for these files beside the kubeconfig that names them. */
const FILE_FIELDS = [
  ["cluster", "certificate-authority"],
  ["user", "client-certificate"],
  ["user", "client-key"],
  ["user", "tokenFile"],
  ["user", "exec", "command"],
];

/** What one context of a kubeconfig comes to. */
export interface Selection {
  context: { cluster: string; user: string; namespace: string };
  cluster: JsonObject;
  user: JsonObject;
}

export const NO_SELECTION: Selection = { context: { cluster: "", user: "", namespace: "" }, cluster: {}, user: {} };

/** Chooses as kubectl's `--context`, `--cluster` and `--user` do. `config view --minify` heeds only the first. */
export function select(config: JsonObject, settings: ConnectionSettings): Selection {
  const entry = (section: string, name: string, mayLack = false): JsonObject => {
    const entries = listAt(config, `${section}s`);
    const found = entries.find((one) => textAt(one, "name") === name);
    if (found || mayLack || name === "") return objectAt(found, section);
    const names = entries.map((one) => JSON.stringify(textAt(one, "name")));
    throw noCluster(`The kubeconfig has no ${section} "${name}". It has ${listSome(names, 10) || "none"}.`);
  };
  const written = entry("context", settings.context || (textAt(config, "current-context") ?? ""));
  const context = {
    cluster: settings.contextCluster || (textAt(written, "cluster") ?? ""),
    user: settings.contextUser || (textAt(written, "user") ?? ""),
    namespace: textAt(written, "namespace") ?? "",
  };
  const hasOwnUser = userOver({}, settings) !== undefined && !settings.contextUser;
  return { context, cluster: entry("cluster", context.cluster), user: entry("user", context.user, hasOwnUser) };
}

export function noCluster(why: string): ClusterError {
  const advice =
    "Set kubeconfig or host in the provider block, or KUBE_CONFIG_PATH or KUBECONFIG, and check the context.";
  return new ClusterError("setup", `${why}\n\n${advice}`, "No cluster is configured");
}

/**
 * A kubeconfig to put before the user's, whose current context is `base` with the inline settings laid over it. A
 * cluster or user that they leave alone is only named, so that its relative paths hold and renewed tokens are saved.
 */
export function overlay(settings: ConnectionSettings, base: Selection): JsonObject {
  const cluster = clusterOver(base.cluster, settings);
  const user = userOver(base.user, settings);
  const context = { ...base.context, ...(cluster && { cluster: NAME }), ...(user && { user: NAME }) };
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: cluster ? [{ name: NAME, cluster }] : [],
    users: user ? [{ name: NAME, user }] : [],
    contexts: [{ name: NAME, context }],
    "current-context": NAME,
  };
}

/** The kubeconfig with its relative paths taken from the working directory. */
export function withAbsolutePaths(config: JsonObject): JsonObject {
  const absolute = (entry: JsonObject, field: string[]): JsonObject => {
    const path = textAt(entry, ...field) ?? "";
    const isOnPath = field.includes("command") && !path.includes("/");
    return path === "" || isOnPath || isAbsolute(path) ? entry : withAt(entry, field, resolve(path));
  };
  return mapObject(config, (section, key) =>
    Array.isArray(section) && (key === "clusters" || key === "users")
      ? section.map((entry) => FILE_FIELDS.reduce(absolute, objectAt(entry)))
      : section,
  );
}

export function serverOf(host: string): string {
  return host.includes("://") ? host.trim() : `https://${host.trim()}`;
}

function clusterOver(base: JsonObject, settings: ConnectionSettings): JsonObject | undefined {
  const { host, insecure, clusterCaCertificate } = settings;
  const inline = given({
    server: host && serverOf(host),
    // kubectl refuses a certificate authority beside insecure.
    "certificate-authority-data": !insecure && base64(clusterCaCertificate),
    "insecure-skip-tls-verify": insecure,
    "tls-server-name": settings.tlsServerName,
    "proxy-url": settings.proxyUrl,
  });
  const setsTrust = Boolean(insecure || clusterCaCertificate);
  return inline && { ...only(base, (key) => !(setsTrust && TRUST.test(key))), ...inline };
}

function userOver(
  base: JsonObject,
  { token, clientCertificate, clientKey, exec }: ConnectionSettings,
): JsonObject | undefined {
  const inline = given({
    token: token?.trim(),
    "client-certificate-data": base64(clientCertificate),
    "client-key-data": base64(clientKey),
    exec: exec && execSection(exec),
  });
  // The other credentials go, or the server might take those. Half of a key pair needs the kubeconfig's other half.
  const isOtherHalf = (key: string): boolean =>
    Boolean(clientCertificate) !== Boolean(clientKey) &&
    key.startsWith(clientKey ? "client-certificate" : "client-key");
  return inline && { ...only(base, (key) => IMPERSONATION.test(key) || isOtherHalf(key)), ...inline };
}

function execSection({ apiVersion, command, args, env }: ExecSettings): object {
  return {
    apiVersion: apiVersion || "client.authentication.k8s.io/v1beta1",
    // kubectl would look for a relative path beside the kubeconfig, which is a temporary file.
    command: command.includes("/") ? resolve(expandHome(command)) : command,
    args,
    env: Object.entries(env ?? {}).flatMap(([name, value]) => (value === null ? [] : { name, value })),
    interactiveMode: "Never",
  };
}

function only(fields: JsonObject, isKept: (key: string) => boolean): JsonObject {
  return mapObject(fields, (value, key) => (isKept(key) ? value : undefined));
}

/** The fields that are set, or undefined if none is. */
function given(fields: Record<string, unknown>): JsonObject | undefined {
  const set = Object.entries(fields).filter(([, value]) => value);
  return set.length > 0 ? (Object.fromEntries(set) as JsonObject) : undefined;
}

function base64(text: string | undefined): string | undefined {
  return text && Buffer.from(text).toString("base64");
}
