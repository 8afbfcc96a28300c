import { createHash } from "node:crypto";
import { version } from "../../package.json";
import { Problem } from "../diagnostics.ts";
import { annotationOf, groupOf, type KubeObject, type Ref, refOf } from "../kube/object/identity.ts";

export const ID_LABEL = "applyset.kubernetes.io/id";
const TOOLING = "applyset.kubernetes.io/tooling";
const KINDS = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES = "applyset.kubernetes.io/additional-namespaces";
const PARENT_PREFIX = "k8s-app-";
const TOOL = "terraform-provider-k8s";

/** An application, and the namespace of its parent ConfigMap. */
export interface App {
  name: string;
  namespace: string;
}

/** Where an application's members can be. Kinds are written as "Deployment.apps". */
export interface MemberScope {
  kinds: string[];
  namespaces: string[];
}

export function parentRefOf({ name, namespace }: App): Ref {
  return { apiVersion: "v1", kind: "ConfigMap", namespace, name: PARENT_PREFIX + name };
}

export function appOfParent(parent: KubeObject): App {
  const { name, namespace } = refOf(parent);
  return { name: name.replace(PARENT_PREFIX, ""), namespace };
}

/** As the ApplySet convention derives it from the parent's name, namespace, kind and group. */
export function appIdOf(app: App): string {
  const { name, namespace, kind } = parentRefOf(app);
  return `applyset-${createHash("sha256").update(`${name}.${namespace}.${kind}.`).digest("base64url")}-v1`;
}

export function isParent(object: KubeObject): boolean {
  return annotationOf(object, TOOLING) !== undefined;
}

export function scopeOfParent(app: App, parent: KubeObject | undefined): MemberScope {
  if (parent && !annotationOf(parent, TOOLING)?.startsWith(`${TOOL}/`)) {
    throw new Problem(
      `ConfigMap/${app.namespace}/${parent.metadata.name} is not an application of this provider`,
      "It exists, and something else made it. Choose another name for app.",
    );
  }
  const list = (name: string): string[] => (annotationOf(parent, name) ?? "").split(",").filter(Boolean);
  return { kinds: list(KINDS), namespaces: list(NAMESPACES) };
}

export function widened(app: App, scope: MemberScope, members: readonly Ref[]): MemberScope {
  const union = (...lists: string[][]): string[] => [...new Set(lists.flat())].sort();
  const kinds = members.map((ref) => [ref.kind, groupOf(ref)].filter(Boolean).join("."));
  const namespaces = members.map(({ namespace }) => namespace).filter((name) => name !== "" && name !== app.namespace);
  return { kinds: union(scope.kinds, kinds), namespaces: union(scope.namespaces, namespaces) };
}

export function parentFor(app: App, { kinds, namespaces }: MemberScope): KubeObject {
  const { apiVersion, kind, name, namespace } = parentRefOf(app);
  const annotations = {
    [TOOLING]: `${TOOL}/v${version}`,
    [KINDS]: kinds.join(","),
    [NAMESPACES]: namespaces.join(","),
  };
  return { apiVersion, kind, metadata: { name, namespace, labels: { [ID_LABEL]: appIdOf(app) }, annotations } };
}
