import { setImmediate as nextTurn } from "node:timers/promises";
import type { ApiResource, ServedKind } from "../cluster/cluster.ts";
import { ClusterError, hasCause } from "../cluster/error.ts";
import { groupOf, type Ref, type Typed } from "../kube/object/identity.ts";
import { at, type JsonObject, listAt, textAt } from "../kube/object/json.ts";
import type { Api } from "./api.ts";

/** Which kinds the server has, from the server itself: kubectl's cache on disk can be stale. */
export class Discovery {
  /** By group version, the latest request. It settles only that a kind is there: the same apply may add one. */
  private readonly latest = new Map<string, Promise<ServedKind[]>>();
  /** By path, the requests that are about to leave. */
  private readonly leaving = new Map<string, Promise<JsonObject>>();

  constructor(private readonly api: Api) {}

  /** The kind in that version, or else in another of its group, which serves the same objects. */
  async findKind(typed: Typed): Promise<ApiResource | undefined> {
    const exact = typed.apiVersion.endsWith("/") ? undefined : await this.findExactly(typed);
    if (exact) return exact;
    for (const apiVersion of (await this.groupVersions()).get(groupOf(typed)) ?? []) {
      const found = apiVersion !== typed.apiVersion && (await this.findExactly({ apiVersion, kind: typed.kind }));
      if (found) return found;
    }
    return undefined;
  }

  /** Every kind of some groups, each in its preferred version, and the groups that did not answer. */
  async all(isWanted: (group: string) => boolean): Promise<{ found: ServedKind[]; failed: string[] }> {
    const groups = [...(await this.groupVersions())].filter(([group]) => isWanted(group));
    const failed: string[] = [];
    const lists = await Promise.all(
      groups
        .flatMap(([, versions]) => versions)
        .map((apiVersion) =>
          this.kindsIn(apiVersion).catch(() => {
            failed.push(apiVersion);
            return [];
          }),
        ),
    );
    const byKind = new Map<string, ServedKind>();
    for (const resource of lists.flat()) {
      const name = `${resource.kind}.${groupOf(resource)}`;
      if (!byKind.has(name)) byKind.set(name, resource);
    }
    return { found: [...byKind.values()], failed };
  }

  /** Call when the server has denied having a kind that it had. */
  forget({ apiVersion }: Typed): void {
    this.latest.delete(apiVersion);
  }

  private async findExactly({ apiVersion, kind }: Typed): Promise<ApiResource | undefined> {
    const isIt = (resource: ServedKind): boolean => resource.kind === kind;
    const earlier = this.leaving.has(versionPath(apiVersion)) ? undefined : this.latest.get(apiVersion);
    return (await earlier)?.find(isIt) ?? (await this.kindsIn(apiVersion)).find(isIt);
  }

  private kindsIn(apiVersion: string): Promise<ServedKind[]> {
    const asked = this.ask(versionPath(apiVersion)).then(
      (list) => kindsListedIn(list, apiVersion),
      (error) => {
        if (hasCause(error, "kind not served") && apiVersion !== "v1") return [];
        this.latest.delete(apiVersion);
        throw asUnreachable(error);
      },
    );
    this.latest.set(apiVersion, asked);
    return asked;
  }

  /** Each group's versions, the preferred one first. */
  private async groupVersions(): Promise<Map<string, string[]>> {
    const list = await this.ask("/apis").catch((error) => Promise.reject(asUnreachable(error)));
    if (list.kind !== "APIGroupList")
      throw asUnreachable(new ClusterError("kind not served", "It lists no API groups."));
    const groups = listAt(list, "groups").map((group): [string, string[]] => {
      const versions = [at(group, "preferredVersion"), ...listAt(group, "versions")];
      return [textAt(group, "name") ?? "", [...new Set(versions.flatMap((one) => textAt(one, "groupVersion") ?? []))]];
    });
    return new Map([["", ["v1"]], ...groups]);
  }

  /** Callers of one turn share a request, so no answer is older than its question. */
  private ask(path: string): Promise<JsonObject> {
    const asked =
      this.leaving.get(path) ??
      nextTurn().then(() => {
        this.leaving.delete(path);
        return this.api.get(path);
      });
    this.leaving.set(path, asked);
    return asked;
  }
}

/** Of several resources with one kind, kubectl takes the last. One that cannot be read, and so stores nothing, yields. */
function kindsListedIn(list: JsonObject, apiVersion: string): ServedKind[] {
  if (!("resources" in list)) throw asUnreachable(new ClusterError("kind not served", "It lists no kinds."));
  const byKind = new Map<string, ServedKind>();
  for (const entry of listAt(list, "resources")) {
    const [plural, kind] = [textAt(entry, "name") ?? "", textAt(entry, "kind") ?? ""];
    const verbs = listAt(entry, "verbs").map(String);
    if (plural.includes("/") || (byKind.get(kind)?.verbs.includes("get") && !verbs.includes("get"))) continue;
    const names = [kind.toLowerCase(), plural, ...listAt(entry, "shortNames").map(String)];
    byKind.set(kind, { apiVersion, kind, plural, names, verbs, isNamespaced: at(entry, "namespaced") === true });
  }
  return [...byKind.values()];
}

/** A server that answers 404 to everything must not pass for a cluster in which everything is gone. */
function asUnreachable(error: unknown): unknown {
  if (!hasCause(error, "kind not served")) return error;
  return new ClusterError("unreachable", error.detail, "The address does not lead to a Kubernetes API server");
}

/** By path, the discovery documents of a server that has only these kinds. */
export function discoveryDocumentsFor(kinds: readonly ApiResource[]): Map<string, JsonObject> {
  const distinct = [...new Map(kinds.map((one) => [`${one.apiVersion} ${one.kind}`, one])).values()];
  const groupVersions = [...new Set(distinct.map(({ apiVersion }) => apiVersion))];
  const groups = [...new Set(distinct.map(groupOf))].filter(Boolean).map((name) => ({
    name,
    versions: groupVersions
      .filter((apiVersion) => groupOf({ apiVersion }) === name)
      .map((groupVersion) => ({ groupVersion, version: groupVersion.slice(name.length + 1) })),
  }));
  const lists = groupVersions.map((groupVersion): [string, JsonObject] => {
    const resources = distinct
      .filter(({ apiVersion }) => apiVersion === groupVersion)
      .map(({ kind, plural, isNamespaced }) => ({ kind, name: plural, namespaced: isNamespaced }));
    return [versionPath(groupVersion), { apiVersion: "v1", kind: "APIResourceList", groupVersion, resources }];
  });
  return new Map<string, JsonObject>([
    ["/api", { kind: "APIVersions", versions: groupVersions.filter((one) => one === "v1") }],
    ["/apis", { apiVersion: "v1", kind: "APIGroupList", groups }],
    ...lists,
  ]);
}

function versionPath(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** With an empty namespace, the path that spans all namespaces. */
export function collectionPath(resource: ApiResource, namespace: string): string {
  const scope = resource.isNamespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${versionPath(resource.apiVersion)}${scope}/${resource.plural}`;
}

export function objectPath(resource: ApiResource, { namespace, name }: Ref): string {
  return `${collectionPath(resource, namespace)}/${encodeURIComponent(name)}`;
}
