import { annotationOf, groupKindOf, type KubeObject, labelOf, type Ref, uidOf } from "./identity.ts";
import { at, equal, type Json, type JsonObject, listAt, objectAt, textAt, withAt } from "./json.ts";
import { isKind, JOB } from "./kinds.ts";

export const DEPLOYMENT = "deployment.apps";
const STATEFUL_SET = "statefulset.apps";
const DAEMON_SET = "daemonset.apps";

/** These replace their pods when their template changes. */
const ROLLING = [DEPLOYMENT, STATEFUL_SET, DAEMON_SET];
const WITH_PODS = [...ROLLING, JOB, "replicaset.apps", "replicationcontroller", "pod"];

/** Where a pod's spec names a ConfigMap or a Secret. `*` stands for each item of a list. */
const CONFIG_REFERENCES: readonly [kind: string, path: string][] = [
  ...["containers", "initContainers"].flatMap((list): [string, string][] => [
    ["ConfigMap", `${list}.*.env.*.valueFrom.configMapKeyRef.name`],
    ["Secret", `${list}.*.env.*.valueFrom.secretKeyRef.name`],
    ["ConfigMap", `${list}.*.envFrom.*.configMapRef.name`],
    ["Secret", `${list}.*.envFrom.*.secretRef.name`],
  ]),
  ["ConfigMap", "volumes.*.configMap.name"],
  ["Secret", "volumes.*.secret.secretName"],
  ["ConfigMap", "volumes.*.projected.sources.*.configMap.name"],
  ["Secret", "volumes.*.projected.sources.*.secret.name"],
];

const OPERATORS: Record<string, (key: string, values: string) => string> = {
  In: (key, values) => `${key} in (${values})`,
  NotIn: (key, values) => `${key} notin (${values})`,
  Exists: (key) => key,
  DoesNotExist: (key) => `!${key}`,
};

export function rollsOut(object: KubeObject): boolean {
  return ROLLING.includes(groupKindOf(object));
}

export function hasPods(object: KubeObject): boolean {
  return WITH_PODS.includes(groupKindOf(object));
}

export function templateOf(workload: KubeObject): JsonObject {
  return isKind(workload, "pod") ? workload : objectAt(workload, "spec", "template");
}

/** The ConfigMaps and Secrets that a pod, or a workload's pods, read. */
export function configUsedBy(workload: KubeObject, namespace: string): Ref[] {
  return CONFIG_REFERENCES.flatMap(([kind, path]) => {
    let found: (Json | undefined)[] = [templateOf(workload).spec];
    for (const key of path.split("."))
      found = found.flatMap((value) => (key === "*" ? listAt(value) : [at(value, key)]));
    const names = found.filter((name) => typeof name === "string");
    return names.map((name) => ({ apiVersion: "v1", kind, namespace, name }));
  });
}

/** A live workload's selector, as a list request takes it. */
export function labelSelectorOf(workload: KubeObject): string {
  const selector = objectAt(workload, "spec", "selector");
  const labels = isKind(workload, "replicationcontroller") ? selector : objectAt(selector, "matchLabels");
  const expressions = listAt(selector, "matchExpressions").flatMap(
    (one) =>
      OPERATORS[textAt(one, "operator") ?? ""]?.(textAt(one, "key") ?? "", listAt(one, "values").join(",")) ?? [],
  );
  return [...Object.entries(labels).map(([key, value]) => `${key}=${value}`), ...expressions].join(",");
}

/** Which of the pods that a workload selects are made from its present template. A Deployment needs its ReplicaSets. */
export function podsOfNewRevision(
  workload: KubeObject,
  pods: readonly KubeObject[],
  replicaSets: readonly KubeObject[] = [],
): KubeObject[] {
  if (isKind(workload, "pod")) return [workload];
  if (isKind(workload, DEPLOYMENT)) {
    const current = replicaSets.filter((set) => isChildOf(set, workload) && haveSameTemplate(set, workload));
    return pods.filter((pod) => current.some((set) => isChildOf(pod, set)));
  }
  const [label, revision] = revisionLabelOf(workload) ?? [];
  return pods.filter((pod) => isChildOf(pod, workload) && (!label || labelOf(pod, label) === revision));
}

/** A guess at the same, for when a Deployment's ReplicaSets may not be read. */
export function podsWithImagesOf(workload: KubeObject, pods: readonly KubeObject[]): KubeObject[] {
  const imagesIn = (template: Json): Json[] =>
    ["initContainers", "containers"].flatMap((list) =>
      listAt(template, "spec", list).map((one) => at(one, "image") ?? ""),
    );
  return pods.filter((pod) => imagesIn(templateOf(workload)).every((image) => imagesIn(pod).includes(image)));
}

/**
 * The old pods that a StatefulSet has yet to replace, one by one. It replaces none while one of them is not ready,
 * not even that one.
 */
export function podsAwaitingReplacement(workload: KubeObject, pods: readonly KubeObject[]): KubeObject[] {
  if (!isKind(workload, STATEFUL_SET) || at(workload, "spec", "podManagementPolicy") === "Parallel") return [];
  const current = podsOfNewRevision(workload, pods);
  const first =
    Number(at(workload, "spec", "ordinals", "start") ?? 0) +
    Number(at(workload, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0);
  const ordinalOf = (pod: KubeObject): number => Number(pod.metadata.name.split("-").at(-1));
  return pods.filter((pod) => isChildOf(pod, workload) && !current.includes(pod) && ordinalOf(pod) >= first);
}

function revisionLabelOf(workload: KubeObject): [label: string, value: string | undefined] | undefined {
  if (isKind(workload, STATEFUL_SET)) return ["controller-revision-hash", textAt(workload, "status", "updateRevision")];
  if (!isKind(workload, DAEMON_SET)) return undefined;
  return ["pod-template-generation", annotationOf(workload, "deprecated.daemonset.template.generation")];
}

function haveSameTemplate(a: KubeObject, b: KubeObject): boolean {
  const [first, second] = [a, b].map((one) =>
    withAt(templateOf(one), ["metadata", "labels", "pod-template-hash"], undefined),
  );
  return equal(first, second);
}

function isChildOf(child: KubeObject, parent: KubeObject): boolean {
  return listAt(child, "metadata", "ownerReferences").some((owner) => textAt(owner, "uid") === uidOf(parent));
}
