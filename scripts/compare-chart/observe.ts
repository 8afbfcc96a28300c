import { tool } from "../tools.ts";

/** Runs a program against one cluster, and resolves to its standard output. */
export type Run = (program: string, args: string[]) => Promise<string>;

export interface Manifest {
  kind: string;
  type?: string;
  metadata: {
    name: string;
    namespace?: string;
    deletionTimestamp?: string;
    annotations?: Record<string, string>;
    managedFields?: { manager: string; subresource?: string }[];
  };
}

export type Objects = ReadonlyMap<string, Manifest>;

const JOBS = "/apis/batch/v1/jobs";
const NOT_LISTED = /^(?:events|componentstatuses|endpoints)(?:\.|$)/;

/** What the server or a controller assigns, and the provider's own marks. */
const NOT_COMPARED = [
  /^\.status\b/,
  /^\.metadata\.(?:uid|resourceVersion|generation|creationTimestamp|managedFields)\b/,
  /^\.metadata\.annotations\.(?:terraform-provider-k8s\/|kubectl\.kubernetes\.io\/last-applied|deployment\.kubernetes)/,
  /^\.metadata\.annotations\.holder\.terraform-provider-k8s\//,
  /^\.spec\.(?:clusterIP|clusterIPs\.\d|healthCheckNodePort|ports\.\d+\.nodePort)$/,
  /controller-uid$/,
];

/** Every object that Helm or kubectl has written, but for Helm's own records. */
export async function snapshot(run: Run): Promise<Objects> {
  const kubectl = (...args: string[]): Promise<string> => run(tool("kubectl"), args);
  // It fails if one API is down, and an aggregated API is never up here.
  const names = await run("sh", ["-c", '"$0" api-resources --verbs=list -o name || true', tool("kubectl")]);
  const kinds = names.split("\n").filter((kind) => kind && !NOT_LISTED.test(kind));
  const list = await kubectl("get", kinds.join(","), "--all-namespaces", "--show-managed-fields", "-o", "json");
  const written = (JSON.parse(list).items as Manifest[]).filter(
    ({ type, metadata }) =>
      type !== "helm.sh/release.v1" &&
      !metadata.deletionTimestamp &&
      metadata.managedFields?.some(({ manager }) => /^(?:helm|kubectl)/.test(manager)),
  );
  return new Map(
    written.map((one) => [[one.kind, one.metadata.namespace, one.metadata.name].filter(Boolean).join("/"), one]),
  );
}

/** The hook Jobs that are created during a step, in order. */
export async function hookJobsOf(run: Run, step: () => Promise<unknown>): Promise<string[]> {
  const get = (path: string): Promise<string> => run(tool("kubectl"), ["get", "--raw", path]);
  const { resourceVersion } = JSON.parse(await get(`${JOBS}?limit=1`)).metadata;
  await step();
  const lines = (await get(`${JOBS}?watch=true&timeoutSeconds=1&resourceVersion=${resourceVersion}`)).split("\n");
  return lines.filter(Boolean).flatMap((line) => {
    const { type, object } = JSON.parse(line) as { type: string; object: Manifest };
    if (type === "ERROR") throw new Error(`The Jobs cannot be watched: ${line}`);
    return type === "ADDED" && object.metadata.annotations?.["helm.sh/hook"] ? object.metadata.name : [];
  });
}

/** The leaves in which two objects differ, as ".spec.ports.0.name". Null and nothing are the same. */
export function differingPaths(a: unknown, b: unknown, path = ""): string[] {
  if ((a ?? null) === (b ?? null) || NOT_COMPARED.some((pattern) => pattern.test(path))) return [];
  if (typeof (a ?? null) !== "object" || typeof (b ?? null) !== "object") return [path];
  const [one, other] = [Object(a), Object(b)];
  return Object.keys({ ...one, ...other }).flatMap((key) => differingPaths(one[key], other[key], `${path}.${key}`));
}
