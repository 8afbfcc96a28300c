import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { ClusterError } from "../cluster/error.ts";
import { equal, type JsonObject, objectAt, parseJson, stringify, textAt } from "../kube/object/json.ts";
import { expandHome, inHome } from "../system/home.ts";
import { scratchPath } from "../system/janitor.ts";
import { type ProgramResult, succeeded } from "../system/program.ts";
import { NO_SELECTION, noCluster, overlay, type Selection, select, serverOf, withAbsolutePaths } from "./kubeconfig.ts";
import { type ConnectionSettings, hasInlineSettings } from "./settings.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** What points kubectl at the cluster. */
interface Target {
  env: { KUBECONFIG?: string };
  /** Default: the current one. A choice of cluster or user is already part of it. */
  context?: string;
}

/** Where a target leads. */
export interface Place {
  server: string;
  namespace: string;
}

export interface Route {
  target: Target;
  /** Apart, because it takes a run of kubectl that a plan without changes can do without. */
  place(): Promise<Place>;
}

/** Runs `kubectl config view` with more flags. */
type View = (flags: string[], env: Target["env"]) => Promise<ProgramResult>;

export async function findRoute(settings: ConnectionSettings, view: View): Promise<Route> {
  const { host, context, contextCluster, contextUser } = settings;
  if (host !== undefined) {
    const KUBECONFIG = privateFile(stringify(overlay(settings, NO_SELECTION)));
    const place = { server: serverOf(host), namespace: "default" };
    return { target: { env: { KUBECONFIG } }, place: async () => place };
  }
  const files = await kubeconfigFiles(settings);
  const env = files ? { KUBECONFIG: files } : {};
  const read = async (): Promise<Selection> => select(configIn(await view([], env)), settings);
  if (!hasInlineSettings(settings) && !contextCluster && !contextUser) {
    const mayBeInCluster = !files && !context;
    const place = async (): Promise<Place> => placeOf(await read(), mayBeInCluster);
    // In a pod, kubectl would quietly take that pod's cluster for one that the settings fail to name.
    if (process.env.KUBERNETES_SERVICE_HOST && !mayBeInCluster) await place();
    return { target: { env, context }, place };
  }

  const below = files ?? (process.env.KUBECONFIG || (inHome(".kube", "config") ?? ""));
  const layered = (config: JsonObject): Target["env"] => ({
    KUBECONFIG: privateFile(stringify(config)) + delimiter + below,
  });
  const base = await read();
  const place = placeOf(base, false);
  let config = overlay(settings, base);
  // Only kubectl knows which of the files a relative path came from.
  if (!equal(config, withAbsolutePaths(config))) {
    const flattened = configIn(await view(["--minify", "--flatten"], layered(overlay({}, base))));
    config = overlay(settings, select(flattened, {}));
  }
  return { target: { env: layered(config) }, place: async () => place };
}

/** The value for KUBECONFIG, or undefined for kubectl's own choice. */
async function kubeconfigFiles(settings: ConnectionSettings): Promise<string | undefined> {
  const { kubeconfig, kubeconfigContent } = settings;
  if (kubeconfigContent) return privateFile(await relocatable(kubeconfigContent));
  if (kubeconfig === undefined) {
    // Even empty ones: they are what a cluster's outputs hold before it exists.
    if (!hasInlineSettings(settings)) return undefined;
    const detail =
      "Credentials and TLS settings are never combined with the ambient kubeconfig. Set host or kubeconfig.";
    throw new ClusterError("setup", detail, "The provider block names no cluster");
  }
  const paths = kubeconfig.split(delimiter).flatMap((path) => (path.trim() ? resolve(expandHome(path)) : []));
  if (paths.length === 0) throw noCluster("The list of kubeconfig paths is empty.");
  if (paths.some((path) => existsSync(path))) return paths.join(delimiter);
  throw new ClusterError("no kubeconfig yet", `There is no file ${paths.join(" or ")}.`, "Cannot read the kubeconfig");
}

/** The text of a kubeconfig, such that it means the same in the private folder. */
async function relocatable(text: string): Promise<string> {
  const { parseDocuments } = await import("../kube/parse/documents.ts");
  try {
    const config = objectAt(parseDocuments(text)[0]?.value);
    const absolute = withAbsolutePaths(config);
    return equal(config, absolute) ? text : stringify(absolute);
  } catch {
    // kubectl will say what is wrong with it.
    return text;
  }
}

function configIn(result: ProgramResult): JsonObject {
  if (succeeded(result) && result.stdout.startsWith("{")) return objectAt(parseJson(result.stdout));
  throw noCluster(result.stderr.trim() || "kubectl printed no kubeconfig.");
}

/** Fails if the kubeconfig names no server, unless the pod's own cluster will do. */
function placeOf({ context, cluster }: Selection, mayBeInCluster: boolean): Place {
  const server = textAt(cluster, "server");
  if (server) return { server, namespace: context.namespace || "default" };
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  if (!mayBeInCluster || context.cluster || !host || !existsSync(`${SERVICE_ACCOUNT}/token`)) {
    throw noCluster(context.cluster ? "The kubeconfig names no server." : "No context names a cluster.");
  }
  return {
    server: `https://${host.includes(":") ? `[${host}]` : host}:${port}`,
    namespace: POD_NAMESPACE || readFileSync(`${SERVICE_ACCOUNT}/namespace`, "utf8").trim(),
  };
}

function privateFile(text: string): string {
  const path = scratchPath("kubeconfig");
  writeFileSync(path, text, { mode: 0o600 });
  return path;
}
