import type { ApiResource, ServedKind } from "../cluster/cluster.ts";
import { ClusterError, hasCause } from "../cluster/error.ts";
import { groupOf, type Ref, type Typed } from "../kube/object/identity.ts";
import { at, type JsonObject, listAt, textAt } from "../kube/object/json.ts";
import type { Api } from "./api.ts";
import { stableResourceOf } from "./stable-kinds.ts";

/** Which kinds the server has, from the server itself: kubectl's cache on disk can be stale. */
export class Discovery {
  private readonly versions = new Map<string, Promise<ServedKind[]>>();
  private groups: Promise<Map<string, string[]>> | undefined;
  private trustsStableKinds = true;

  constructor(private readonly api: Api) {}

  /** The kind in exactly that version, or undefined if the server does not have it. */
  async find({ apiVersion, kind }: Typed): Promise<ApiResource | undefined> {
    const stable = this.trustsStableKinds ? stableResourceOf({ apiVersion, kind }) : undefined;
    return stable ?? (await this.resourcesOf(apiVersion)).find((resource) => resource.kind === kind);
  }

  /** As `find`, falling back to the group's other versions, which serve the same objects. */
  async findInAnyVersion(typed: Typed): Promise<ApiResource | undefined> {
    const exact = typed.apiVersion.endsWith("/") ? undefined : await this.find(typed);
    if (exact) return exact;
    this.forget();
    const fresh = typed.apiVersion.endsWith("/") ? undefined : await this.find(typed);
    if (fresh) return fresh;
    for (const apiVersion of (await this.groupVersions()).get(groupOf(typed)) ?? []) {
      const found = await this.find({ apiVersion, kind: typed.kind });
      if (found) return found;
    }
    return undefined;
  }

  async require(typed: Typed): Promise<ApiResource> {
    const found = await this.find(typed);
    if (found) return found;
    const other = await this.findInAnyVersion(typed);
    const hint = other ? `It serves ${other.apiVersion}.` : "Check the spelling, and that its CRD is installed.";
    throw new ClusterError("kind not served", `The cluster has no kind ${typed.kind} in ${typed.apiVersion}. ${hint}`);
  }

  /** Every kind of some groups, each in its preferred version, and the groups that did not answer. */
  async all(isWanted: (group: string) => boolean): Promise<{ found: ServedKind[]; failed: string[] }> {
    this.forget();
    const groups = [...(await this.groupVersions())].filter(([group]) => isWanted(group));
    const failed: string[] = [];
    const lists = await Promise.all(
      groups
        .flatMap(([, versions]) => versions)
        .map((apiVersion) =>
          this.resourcesOf(apiVersion).catch(() => {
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

  /** Call when kinds may have come or gone. */
  forget(): void {
    this.versions.clear();
    this.groups = undefined;
  }

  /** Call when the server has denied having a kind that was taken to be there. */
  doubt(): void {
    this.trustsStableKinds = false;
    this.forget();
  }

  private resourcesOf(apiVersion: string): Promise<ServedKind[]> {
    const known = this.versions.get(apiVersion);
    if (known) return known;
    const asked = this.api.get(versionPath(apiVersion)).then(
      (list) =>
        listAt(list, "resources").flatMap((entry) => {
          const plural = textAt(entry, "name") ?? "";
          const kind = textAt(entry, "kind") ?? "";
          const names = [kind.toLowerCase(), plural, ...listAt(entry, "shortNames").map(String)];
          const verbs = listAt(entry, "verbs").map(String);
          const isNamespaced = at(entry, "namespaced") === true;
          return plural.includes("/") ? [] : { apiVersion, kind, plural, names, verbs, isNamespaced };
        }),
      (error) => {
        if (hasCause(error, "kind not served") && apiVersion !== "v1") return [];
        this.versions.delete(apiVersion);
        throw asUnreachable(error);
      },
    );
    this.versions.set(apiVersion, asked);
    return asked;
  }

  /** Each group's versions, the preferred one first. */
  private groupVersions(): Promise<Map<string, string[]>> {
    this.groups ??= this.api
      .get("/apis")
      .then((list) => {
        if (list.kind !== "APIGroupList") throw new ClusterError("kind not served", "It lists no API groups.");
        const groups = listAt(list, "groups").map((group): [string, string[]] => {
          const versions = [at(group, "preferredVersion"), ...listAt(group, "versions")];
          return [
            textAt(group, "name") ?? "",
            [...new Set(versions.flatMap((one) => textAt(one, "groupVersion") ?? []))],
          ];
        });
        return new Map([["", ["v1"]], ...groups]);
      })
      .catch((error) => {
        this.groups = undefined;
        throw asUnreachable(error);
      });
    return this.groups;
  }
}

/** A gateway that answers 404 to everything must not pass for a cluster in which everything is gone. */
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
