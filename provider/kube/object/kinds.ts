import { groupKindOf, groupOf, type KubeObject, type Ref, type Typed } from "./identity.ts";
import { at, textAt } from "./json.ts";

export const CRD = "customresourcedefinition.apiextensions.k8s.io";
export const API_SERVICE = "apiservice.apiregistration.k8s.io";
export const JOB = "job.batch";

/** A CRD's group must hold a dot, so groups without one are built in too. */
const BUILT_IN_GROUPS = new Set(
  [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
    "storagemigration",
  ].map((group) => `${group}.k8s.io`),
);

/** By group, without ".k8s.io". Every other built-in kind is namespaced. */
const CLUSTER_SCOPED_KINDS = {
  "": "ComponentStatus Namespace Node PersistentVolume",
  admissionregistration: `MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration`,
  apiextensions: "CustomResourceDefinition",
  apiregistration: "APIService",
  authentication: "SelfSubjectReview TokenReview",
  authorization: "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
  certificates: "CertificateSigningRequest ClusterTrustBundle",
  "flowcontrol.apiserver": "FlowSchema PriorityLevelConfiguration",
  "internal.apiserver": "StorageVersion",
  networking: "IngressClass IPAddress ServiceCIDR",
  node: "RuntimeClass",
  "rbac.authorization": "ClusterRole ClusterRoleBinding",
  resource: "DeviceClass DeviceTaintRule ResourceClass ResourceSlice",
  scheduling: "PriorityClass",
  storage: "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
  storagemigration: "StorageVersionMigration",
};

const CLUSTER_SCOPED = new Set(
  Object.entries(CLUSTER_SCOPED_KINDS).flatMap(([group, kinds]) =>
    kinds.split(/\s+/).map((kind) => kind.toLowerCase() + (group && `.${group}.k8s.io`)),
  ),
);

/** Whether kinds are namespaced, by group and kind. */
export type Scopes = ReadonlyMap<string, boolean>;

/** Whether a kind is namespaced, without asking a cluster. Undefined for a custom kind that `defined` lacks. */
export function isNamespacedKind(typed: Typed, defined?: Scopes): boolean | undefined {
  return isBuiltIn(typed) ? !CLUSTER_SCOPED.has(groupKindOf(typed)) : defined?.get(groupKindOf(typed));
}

/** The scopes of the kinds that the CRDs among some objects define. */
export function scopesDefinedBy(objects: Iterable<KubeObject>): Map<string, boolean> {
  const scopes = new Map<string, boolean>();
  for (const object of objects) {
    const kind = kindDefinedBy(object);
    if (kind) scopes.set(kind, textAt(object, "spec", "scope") !== "Cluster");
  }
  return scopes;
}

export function isBuiltIn(typed: Typed): boolean {
  const group = groupOf(typed);
  return !group.includes(".") || BUILT_IN_GROUPS.has(group);
}

export function isKind(typed: Typed, groupKind: string): boolean {
  return groupKindOf(typed) === groupKind;
}

/** The group and kind that a CRD defines, as `groupKindOf` writes them. */
export function kindDefinedBy(object: KubeObject): string | undefined {
  if (!isKind(object, CRD) || object.spec === undefined) return undefined;
  return `${textAt(object, "spec", "names", "kind")?.toLowerCase()}.${textAt(object, "spec", "group")}`;
}

/** The cluster removes such a Job once it has finished. */
export function expiresByItself(object: KubeObject | undefined): boolean {
  if (object === undefined || !isKind(object, JOB)) return false;
  return typeof at(object, "spec", "ttlSecondsAfterFinished") === "number";
}

/** Kubernetes makes these in every namespace. */
export function comesWithNamespace(ref: Ref): boolean {
  return ["serviceaccount/default", "configmap/kube-root-ca.crt"].includes(`${groupKindOf(ref)}/${ref.name}`);
}
