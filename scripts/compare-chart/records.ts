import { gunzipSync } from "node:zlib";
import { loadAll } from "js-yaml";
import { tool } from "../tools.ts";
import { differingPaths, type Manifest, type Run } from "./observe.ts";

interface File {
  name: string;
  data: string;
}

interface Release {
  info: object;
  chart: { templates: File[] | null; files: File[] | null };
  manifest?: string;
  hooks?: { path: string; manifest: string }[];
}

/** A release's record, in a form in which spelling does not count. */
export type Comparable = object;

/** Times, and what depends on the version of Helm or on who applied the objects. */
const NOT_COMPARED = [
  /^\.labels\.(?:modifiedAt|createdAt|terraform-provider-k8s\/)/,
  /^\.info\.(?:first_deployed|last_deployed|deleted)$/,
  /^\.(?:apply_method|chart\.modtime|chart\.schemamodtime|chart\.lock\.generated)$/,
  /^\.hooks\.[^:]*:\.(?:last_run|output_log_policies)\b/,
  // Helm sets this label as it applies. k8s_chart records it too.
  /\.metadata\.labels\.app\.kubernetes\.io\/managed-by$/,
];

/** The record of a release's first revision, read as Helm reads it. Undefined if there is none. */
export async function recordOf(run: Run, name: string, namespace: string): Promise<Comparable | undefined> {
  const args = ["get", `secret/sh.helm.release.v1.${name}.v1`, `--namespace=${namespace}`, "--ignore-not-found"];
  const text = await run(tool("kubectl"), [...args, "--output=json"]);
  if (text === "") return undefined;
  const { type, metadata, data } = JSON.parse(text);
  const release: Release = JSON.parse(String(gunzipSync(Buffer.from(atob(data.release), "base64"))));
  const byName = (files: File[] | null): object => Object.fromEntries((files ?? []).map((one) => [one.name, one.data]));
  const objects = (release.manifest ?? "").split(/^---\n# Source: /m).flatMap((text) => {
    const [path = ""] = text.split("\n", 1);
    return objectsIn(text.slice(path.length)).map((object) => [keyOf(object), { path, ...object }]);
  });
  const hooks = (release.hooks ?? []).map(({ manifest, ...hook }, index, all) => {
    // A hook's name may be random.
    const position = all.slice(0, index).filter(({ path }) => path === hook.path).length;
    return [`${hook.path} ${position}:`, { ...hook, manifest: objectsIn(manifest) }];
  });
  return {
    ...release,
    type,
    labels: metadata.labels,
    chart: { ...release.chart, templates: byName(release.chart.templates), files: byName(release.chart.files) },
    manifest: Object.fromEntries(objects),
    hooks: Object.fromEntries(hooks),
  };
}

/** Where `ours` differs from Helm's record. What differs between two of Helm's own is generated, and does not count. */
export function differencesBetween(helms: Comparable, helmsAgain: Comparable, ours: Comparable): string[] {
  const generated = new Set(differingPaths(helms, helmsAgain));
  const isCompared = (path: string): boolean => !generated.has(path) && !NOT_COMPARED.some((one) => one.test(path));
  return differingPaths(helms, ours).filter(isCompared);
}

function objectsIn(text: string): Manifest[] {
  const documents = loadAll(text, null, { json: true }).filter(Boolean) as (Manifest & { items?: Manifest[] })[];
  return documents.flatMap((one) => (one.kind.endsWith("List") ? (one.items ?? []) : one));
}

function keyOf({ kind, metadata }: Manifest): string {
  return `${kind}/${metadata.name}`;
}
