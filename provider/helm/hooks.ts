import { annotationOf, type KubeObject } from "../kube/object/identity.ts";

export type HookEvent = `${"pre" | "post"}-${"install" | "upgrade" | "delete"}`;
export type DeletePolicy = "before-hook-creation" | "hook-succeeded" | "hook-failed";

const HOOK = "helm.sh/hook";
const KNOWN_EVENT = /^(?:(?:pre|post)-(?:install|upgrade|delete|rollback)|test|test-success)$/;

/** Helm's order of kinds, which decides between hooks of one weight and name. Other kinds follow by alphabet. */
const KIND_ORDER = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`.split(/\s+/);

export function isHook(object: KubeObject): boolean {
  return annotationOf(object, HOOK) !== undefined;
}

/** The hooks of an event, in the order in which they run. Helm drops a hook that also names an unknown event. */
export function hooksFor(event: HookEvent, hooks: readonly KubeObject[]): KubeObject[] {
  const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
  return hooks
    .filter((hook) => listIn(hook, HOOK).includes(event) && listIn(hook, HOOK).every((one) => KNOWN_EVENT.test(one)))
    .sort(
      (a, b) =>
        weightOf(a) - weightOf(b) ||
        compare(a.metadata.name, b.metadata.name) ||
        rankOf(a) - rankOf(b) ||
        compare(a.kind, b.kind),
    );
}

export function hasDeletePolicy(hook: KubeObject, policy: DeletePolicy): boolean {
  const policies = listIn(hook, "helm.sh/hook-delete-policy");
  return policies.length === 0 ? policy === "before-hook-creation" : policies.includes(policy);
}

function weightOf(hook: KubeObject): number {
  const weight = annotationOf(hook, "helm.sh/hook-weight") ?? "";
  return /^[-+]?\d+$/.test(weight) ? Number(weight) : 0;
}

function rankOf({ kind }: KubeObject): number {
  return KIND_ORDER.includes(kind) ? KIND_ORDER.indexOf(kind) : KIND_ORDER.length;
}

function listIn(hook: KubeObject, annotation: string): string[] {
  return (annotationOf(hook, annotation)?.split(",") ?? []).map((entry) => entry.trim().toLowerCase());
}
