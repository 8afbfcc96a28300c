/** What a chart sees as `.Capabilities`. */
export interface Capabilities {
  kubeVersion: string;
  apiVersions: string[];
}

/** Offline, Helm knows the built-in groups but not their kinds. Charts ask for these. */
const KINDS = {
  v1: "ConfigMap Secret Service",
  "admissionregistration.k8s.io/v1":
    "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingWebhookConfiguration",
  "apiextensions.k8s.io/v1": "CustomResourceDefinition",
  "apiregistration.k8s.io/v1": "APIService",
  "apps/v1": "DaemonSet Deployment StatefulSet",
  "autoscaling/v2": "HorizontalPodAutoscaler",
  "batch/v1": "CronJob Job",
  "discovery.k8s.io/v1": "EndpointSlice",
  "networking.k8s.io/v1": "Ingress IngressClass NetworkPolicy",
  "policy/v1": "PodDisruptionBudget",
  "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
  "scheduling.k8s.io/v1": "PriorityClass",
  "storage.k8s.io/v1": "CSIDriver StorageClass",
};

/** For the plan of a chart that has not met its cluster yet. Some builds of Helm would assume Kubernetes 1.20. */
export const ASSUMED_CAPABILITIES: Capabilities = {
  kubeVersion: "v1.34.0",
  apiVersions: Object.entries(KINDS).flatMap(([version, kinds]) => [
    version,
    ...kinds.split(" ").map((kind) => `${version}/${kind}`),
  ]),
};
