import { resolve } from "node:path";
import { type JsonObject, listAt, objectAt, textAt } from "../manifest/json.ts";
import type { ConnectionSettings, ExecSettings } from "./settings.ts";

/**
 * A kubeconfig for the settings that are given inline, laid over the one context of `base`. Undefined if there are
 * no such settings.
 */
export function inlineKubeconfig(settings: ConnectionSettings, base: JsonObject = {}): string | undefined {
  const { host, insecure, exec } = settings;
  const cluster = given({
    server: host && (host.includes("://") ? host : `https://${host}`),
    "certificate-authority-data": base64(settings.clusterCaCertificate),
    "insecure-skip-tls-verify": insecure,
    "tls-server-name": settings.tlsServerName,
    "proxy-url": settings.proxyUrl,
  });
  const user = given({
    token: settings.token?.trim(),
    "client-certificate-data": base64(settings.clientCertificate),
    "client-key-data": base64(settings.clientKey),
    exec: exec && execSection(exec),
  });
  if (Object.keys({ ...cluster, ...user }).length === 0) return undefined;

  const from = (section: string): JsonObject => objectAt(listAt(base, `${section}s`)[0], section);
  // kubectl refuses a certificate authority beside insecure.
  const unverified = insecure ? { "certificate-authority-data": undefined } : {};
  const context = { cluster: "terraform", user: "terraform", namespace: textAt(from("context"), "namespace") };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "terraform", cluster: { ...from("cluster"), ...cluster, ...unverified } }],
    users: [{ name: "terraform", user: Object.keys(user).length > 0 ? user : from("user") }],
    contexts: [{ name: "terraform", context }],
    "current-context": "terraform",
  });
}

function execSection({ apiVersion, command, args, env }: ExecSettings): object {
  return {
    apiVersion: apiVersion || "client.authentication.k8s.io/v1beta1",
    // kubectl would look for a relative path beside the kubeconfig, which is a temporary file.
    command: command.includes("/") ? resolve(command) : command,
    args,
    env: Object.entries(env ?? {}).map(([name, value]) => ({ name, value })),
    interactiveMode: "Never",
  };
}

function given(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

function base64(text: string | undefined): string | undefined {
  return text && Buffer.from(text).toString("base64");
}
