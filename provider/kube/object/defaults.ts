import { at, equal, type Json, type JsonObject, textAt } from "./json.ts";

type Default = Json | ((parent: JsonObject, value: Json) => boolean);

const POD = /^\.spec$|\.template\.spec$/;
const CONTAINER = /\.(?:containers|initContainers)\[\]$/;
const isLatest = (container: JsonObject): boolean => !/[:@](?!latest$)[^/]*$/.test(textAt(container, "image") ?? "");

/**
 * What built-in kinds are given without anybody asking, by the place of the map that holds it. The server sets most of
 * these, and hashicorp/kubernetes's typed resources spell out the rest.
 */
const DEFAULTS: readonly [place: RegExp, fields: Record<string, Default>][] = [
  [/^$/, { type: "Opaque", immutable: false, automountServiceAccountToken: true, reclaimPolicy: "Delete" }],
  [/^$/, { volumeBindingMode: "Immediate", preemptionPolicy: "PreemptLowerPriority" }],
  [/\.metadata$/, { creationTimestamp: null }],
  [/^\.spec$/, { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600, minReplicas: 1 }],
  [/^\.spec$/, { podManagementPolicy: "OrderedReady", concurrencyPolicy: "Allow" }],
  [/^\.spec$/, { successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1 }],
  [/^\.spec$/, { type: "ClusterIP", sessionAffinity: "None", ipFamilyPolicy: "SingleStack" }],
  [/^\.spec$/, { internalTrafficPolicy: "Cluster", externalTrafficPolicy: "Cluster" }],
  [/^\.spec$/, { allocateLoadBalancerNodePorts: true, persistentVolumeReclaimPolicy: "Retain" }],
  [/^\.spec\.ports\[\]$/, { targetPort: (port, value) => port.port === value }],
  [/\.ports\[\]$/, { protocol: "TCP" }],
  [/\.(?:strategy|updateStrategy)$/, { type: "RollingUpdate" }],
  [/\.strategy\.rollingUpdate$/, { maxSurge: "25%", maxUnavailable: "25%" }],
  [/\.updateStrategy\.rollingUpdate$/, { maxSurge: 0, maxUnavailable: 1, partition: 0 }],
  [/\.persistentVolumeClaimRetentionPolicy$/, { whenDeleted: "Retain", whenScaled: "Retain" }],
  [/\.volumeClaimTemplates\[\]$/, { apiVersion: "v1", kind: "PersistentVolumeClaim", status: { phase: "Pending" } }],
  [/\.spec$/, { volumeMode: "Filesystem", suspend: false, manualSelector: false, backoffLimit: 6 }],
  [/\.spec$/, { completions: 1, parallelism: 1, completionMode: "NonIndexed" }],
  [/\.spec$/, { podReplacementPolicy: "TerminatingOrFailed" }],
  [POD, { restartPolicy: "Always", dnsPolicy: "ClusterFirst", schedulerName: "default-scheduler" }],
  [POD, { terminationGracePeriodSeconds: 30, securityContext: {}, shareProcessNamespace: false }],
  [POD, { automountServiceAccountToken: true, enableServiceLinks: true }],
  [POD, { serviceAccount: (pod, value) => pod.serviceAccountName === value }],
  [CONTAINER, { terminationMessagePath: "/dev/termination-log", terminationMessagePolicy: "File", resources: {} }],
  [CONTAINER, { imagePullPolicy: (container, value) => value === (isLatest(container) ? "Always" : "IfNotPresent") }],
  [/\.securityContext$/, { allowPrivilegeEscalation: true, privileged: false }],
  [/\.securityContext$/, { readOnlyRootFilesystem: false, runAsNonRoot: false }],
  [/Probe$/, { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 }],
  [/\.httpGet$/, { scheme: "HTTP" }],
  [/\.fieldRef$/, { apiVersion: "v1" }],
  [/\.volumeMounts\[\]$/, { mountPropagation: "None" }],
  [/\.(?:configMap|secret|projected|downwardAPI)$/, { defaultMode: 0o644 }],
  [/\.(?:configMap|secret)(?:Ref|KeyRef)?$/, { optional: false }],
  [/\.hostPath$/, { type: "" }],
  [/^\.webhooks\[\]$/, { failurePolicy: "Fail", matchPolicy: "Equivalent", reinvocationPolicy: "Never" }],
  [/^\.webhooks\[\]$/, { timeoutSeconds: 10, namespaceSelector: {}, objectSelector: {} }],
  [/^\.webhooks\[\]\.rules\[\]$/, { scope: "*" }],
  [/\.clientConfig\.service$/, { port: 443 }],
  [/^\.spec\.conversion$/, { strategy: "None" }],
];

/** Whether a member of a built-in kind's map has its default. `place` is written as `.spec.containers[]`. */
export function hasDefault(parent: JsonObject, key: string, place: string): boolean {
  const value = at(parent, key) ?? null;
  return DEFAULTS.some(([pattern, fields]) => {
    const usual = Object.hasOwn(fields, key) && pattern.test(place) ? fields[key] : undefined;
    return typeof usual === "function" ? usual(parent, value) : equal(usual, value);
  });
}
