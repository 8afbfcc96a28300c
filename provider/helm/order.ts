/** The order in which Helm installs kinds. Others follow by alphabet. */
const KIND_ORDER = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`.split(/\s+/);

export function compareKinds(a: string, b: string): number {
  const rankOf = (kind: string): number => (KIND_ORDER.includes(kind) ? KIND_ORDER.indexOf(kind) : KIND_ORDER.length);
  return rankOf(a) - rankOf(b) || compareTexts(a, b);
}

/** As Go does, whatever the locale. */
export function compareTexts(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
