import { groupKindOf, type KubeObject } from "./identity.ts";
import { at, isEmpty, type JsonObject, listAt, mapObject, objectAt, textAt, withAt, withoutNulls } from "./json.ts";
import { isBuiltIn, JOB } from "./kinds.ts";
import { lastAppliedTextOf, withoutLastApplied } from "./last-applied.ts";
import { withMarks } from "./marks.ts";

const SERVER_METADATA = new Set([
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "selfLink",
]);

const CONTROLLER_ANNOTATIONS =
  /^(?:deployment\.kubernetes\.io\/revision$|deprecated\.daemonset\.|(?:pv|volume)\.kubernetes\.io\/|volume\.beta\.kubernetes\.io\/storage-provisioner$)/;

const CONTROLLERS = ["kube-controller-manager", "kube-scheduler"];

const JOB_LABELS = ["controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name"];

/** What the server assigns once and will not let go of. An import leaves it out, so that no update tries to remove it. */
const ASSIGNED = new Map(
  Object.entries({
    service: ["spec.clusterIPs", "spec.ipFamilies", "spec.healthCheckNodePort"],
    persistentvolumeclaim: ["spec.volumeName", "spec.storageClassName"],
    persistentvolume: ["spec.claimRef"],
    pod: ["spec.nodeName", "spec.tolerations", "spec.priority", "spec.preemptionPolicy"],
    serviceaccount: ["secrets"],
    namespace: ["spec"],
  }),
);

/** What an object declares: without server-set metadata, this provider's marks, and a status that no write would set. */
export function declaredPartOf(object: KubeObject): KubeObject {
  const cameFromServer = textAt(object.metadata, "uid") !== undefined;
  let result: JsonObject = withoutLastApplied(withMarks(object, {}));
  if (cameFromServer || isBuiltIn(object) || isEmpty(object.status)) result = withAt(result, ["status"], undefined);
  if (cameFromServer) result = withoutControllerMarks(result as KubeObject);
  const metadata = mapObject(objectAt(result, "metadata"), (value, key) => {
    const isBlank = ["annotations", "labels", "namespace"].includes(key) && (value === "" || isEmpty(value));
    return isBlank || SERVER_METADATA.has(key) ? undefined : value;
  });
  return { ...result, metadata } as KubeObject;
}

/** The content of an imported object that has no last-applied annotation. */
export function contentOfLive(live: KubeObject): KubeObject {
  const kind = groupKindOf(live);
  const paths = ["metadata.finalizers", "metadata.ownerReferences", ...(ASSIGNED.get(kind) ?? [])];
  if (kind === "service" && at(live, "spec", "clusterIP") !== "None") paths.push("spec.clusterIP");
  let result: JsonObject = live;
  for (const path of paths) result = withAt(result, path.split("."), undefined);
  if (kind === "namespace") result = withAt(result, ["metadata", "labels", "kubernetes.io/metadata.name"], undefined);
  return declaredPartOf(result as KubeObject);
}

/** Whether a controller made the object, from one that somebody declared. */
export function isControllersChild(live: KubeObject): boolean {
  if (listAt(live, "metadata", "ownerReferences").some((owner) => at(owner, "controller") === true)) return true;
  if (lastAppliedTextOf(live) !== undefined) return false;
  // Endpoints and a StatefulSet's claims have no owner reference.
  const writes = listAt(live, "metadata", "managedFields");
  if (groupKindOf(live) === "endpoints") return !writes.some((write) => at(write, "operation") === "Apply");
  return writes.length > 0 && writes.every((write) => CONTROLLERS.includes(textAt(write, "manager") ?? ""));
}

function withoutControllerMarks(object: KubeObject): JsonObject {
  const annotations = mapObject(objectAt(object, "metadata", "annotations"), (value, name) =>
    CONTROLLER_ANNOTATIONS.test(name) ? undefined : value,
  );
  let result = withAt(object, ["metadata", "annotations"], annotations);
  if (groupKindOf(object) !== JOB || at(object, "spec", "manualSelector") === true) return result;
  // These hold the old Job's uid, which the server refuses on a new one.
  result = withAt(result, ["spec", "selector"], undefined);
  for (const label of JOB_LABELS) {
    result = withAt(result, ["metadata", "labels", label], undefined);
    result = withAt(result, ["spec", "template", "metadata", "labels", label], undefined);
  }
  // If an emptied map stayed, a content without it would make apply delete those labels.
  for (const path of [
    ["spec", "template", "metadata", "labels"],
    ["spec", "template", "metadata"],
  ]) {
    if (isEmpty(withoutNulls(objectAt(result, ...path)))) result = withAt(result, path, undefined);
  }
  return result;
}
