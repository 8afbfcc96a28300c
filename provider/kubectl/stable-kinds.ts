import type { ApiResource } from "../cluster/cluster.ts";
import type { Typed } from "../kube/object/identity.ts";

/** Common kinds that every supported server has, so that no request need wait for discovery. */
const STABLE_KINDS: Record<string, { namespaced?: string; clusterScoped?: string }> = {
  v1: {
    namespaced: "ConfigMap LimitRange PersistentVolumeClaim Pod ResourceQuota Secret Service ServiceAccount",
    clusterScoped: "Namespace PersistentVolume",
  },
  "admissionregistration.k8s.io/v1": { clusterScoped: "MutatingWebhookConfiguration ValidatingWebhookConfiguration" },
  "apiextensions.k8s.io/v1": { clusterScoped: "CustomResourceDefinition" },
  "apiregistration.k8s.io/v1": { clusterScoped: "APIService" },
  "apps/v1": { namespaced: "DaemonSet Deployment ReplicaSet StatefulSet" },
  "autoscaling/v2": { namespaced: "HorizontalPodAutoscaler" },
  "batch/v1": { namespaced: "CronJob Job" },
  "networking.k8s.io/v1": { namespaced: "Ingress NetworkPolicy", clusterScoped: "IngressClass" },
  "policy/v1": { namespaced: "PodDisruptionBudget" },
  "rbac.authorization.k8s.io/v1": { namespaced: "Role RoleBinding", clusterScoped: "ClusterRole ClusterRoleBinding" },
  "scheduling.k8s.io/v1": { clusterScoped: "PriorityClass" },
  "storage.k8s.io/v1": { clusterScoped: "CSIDriver StorageClass" },
};

export const STABLE_RESOURCES: readonly ApiResource[] = Object.entries(STABLE_KINDS).flatMap(([apiVersion, scopes]) =>
  Object.entries(scopes).flatMap(([scope, kinds]) =>
    kinds
      .split(" ")
      .map((kind) => ({ apiVersion, kind, plural: pluralOf(kind), isNamespaced: scope === "namespaced" })),
  ),
);

export function stableResourceOf({ apiVersion, kind }: Typed): ApiResource | undefined {
  return STABLE_RESOURCES.find((one) => one.kind === kind && one.apiVersion === apiVersion);
}

function pluralOf(kind: string): string {
  return `${kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie")}s`;
}
