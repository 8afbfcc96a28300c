import { counterpartsIn, itemKeyOf } from "../fields/path.ts";
import type { KubeObject } from "./identity.ts";
import { at, equal, isObject, type Json, type JsonObject, mapObject, textAt } from "./json.ts";
import { CRD, isBuiltIn, isKind } from "./kinds.ts";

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
  [/\.tolerations\[\]$/, { operator: "Equal" }],
  [/\.hostPath$/, { type: "" }],
  [/^\.webhooks\[\]$/, { failurePolicy: "Fail", matchPolicy: "Equivalent", reinvocationPolicy: "Never" }],
  [/^\.webhooks\[\]$/, { timeoutSeconds: 10, namespaceSelector: {}, objectSelector: {} }],
  [/^\.webhooks\[\]\.rules\[\]$/, { scope: "*" }],
  [/\.clientConfig\.service$/, { port: 443 }],
  [/^\.spec\.conversion$/, { strategy: "None" }],
];

/** The lists of a pod that an apply replaces whole, and in which the server would not restore such a default. */
const REPLACED_WHOLE = /\.(?:envFrom|tolerations|projected\.sources)$/;

/** Whether a member of a built-in kind's map has its default. `place` is written as `.spec.containers[]`. */
export function hasDefault(parent: JsonObject, key: string, place: string): boolean {
  const value = at(parent, key) ?? null;
  return DEFAULTS.some(([pattern, fields]) => {
    const usual = Object.hasOwn(fields, key) && pattern.test(place) ? fields[key] : undefined;
    return typeof usual === "function" ? usual(parent, value) : equal(usual, value);
  });
}

/** A document with the live lists that differ from its own only by defaults. Without those, the pods would restart. */
export function keepingDefaults(document: KubeObject, live: KubeObject | undefined): KubeObject {
  const kept = (value: Json, found: Json | undefined, place: string): Json => {
    if (found === undefined) return value;
    if (REPLACED_WHOLE.test(place)) return equal(withoutDefaults(found, place), value) ? found : value;
    if (isObject(value)) return mapObject(value, (member, key) => kept(member, at(found, key), `${place}.${key}`));
    if (!Array.isArray(value)) return value;
    const inLive = counterpartsIn(found, itemKeyOf(value));
    return value.map((item, index) => kept(item, inLive(item, index), `${place}[]`));
  };
  return isBuiltIn(document) && !isKind(document, CRD) ? (kept(document, live, "") as KubeObject) : document;
}

function withoutDefaults(value: Json, place: string): Json {
  if (Array.isArray(value)) return value.map((item) => withoutDefaults(item, `${place}[]`));
  if (!isObject(value)) return value;
  return mapObject(value, (one, key) =>
    hasDefault(value, key, place) ? undefined : withoutDefaults(one, `${place}.${key}`),
  );
}
