import { groupKindOf, type KubeObject } from "./identity.ts";
import {
  at,
  isEmpty,
  type JsonObject,
  listAt,
  mapObject,
  objectAt,
  textAt,
  withAt,
  withoutNulls,
  withoutPaths,
} from "./json.ts";
import { isBuiltIn, isKind, JOB } from "./kinds.ts";
import { lastAppliedTextOf, withoutLastApplied } from "./last-applied.ts";
import { withMarks } from "./marks.ts";
import { withPatchMarks } from "./patch-marks.ts";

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

export const CONTROLLERS = ["kube-controller-manager", "kube-scheduler"];

const JOB_LABELS = ["controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name"];

/** What the server assigns once and will not let go of. An import leaves it out, so that no update tries to remove it. */
const ASSIGNED: readonly { kind: string; path: string[]; unless?: string }[] = [
  // "None" is the author's own choice of a headless Service.
  { kind: "service", path: ["spec", "clusterIP"], unless: "None" },
  { kind: "service", path: ["spec", "clusterIPs"] },
  { kind: "service", path: ["spec", "ipFamilies"] },
  { kind: "service", path: ["spec", "healthCheckNodePort"] },
  { kind: "persistentvolumeclaim", path: ["spec", "volumeName"] },
  { kind: "persistentvolumeclaim", path: ["spec", "storageClassName"] },
  { kind: "persistentvolume", path: ["spec", "claimRef"] },
  { kind: "pod", path: ["spec", "nodeName"] },
  { kind: "pod", path: ["spec", "tolerations"] },
  { kind: "pod", path: ["spec", "priority"] },
  { kind: "pod", path: ["spec", "preemptionPolicy"] },
  { kind: "serviceaccount", path: ["secrets"] },
  { kind: "namespace", path: ["spec"] },
  { kind: "namespace", path: ["metadata", "labels", "kubernetes.io/metadata.name"] },
];

/** What an object declares: without server-set metadata, this provider's marks, and a status that no write would set. */
export function declaredPartOf(object: KubeObject): KubeObject {
  const cameFromServer = textAt(object.metadata, "uid") !== undefined;
  let result: JsonObject = withoutLastApplied(withPatchMarks(withMarks(object, {}), {}));
  if (cameFromServer || isBuiltIn(object) || isEmpty(object.status)) result = withAt(result, ["status"], undefined);
  if (cameFromServer) result = withoutControllerMarks(result as KubeObject);
  const metadata = mapObject(objectAt(result, "metadata"), (value, key) => {
    const isBlank = ["annotations", "labels", "namespace"].includes(key) && (value === "" || isEmpty(value));
    return isBlank || SERVER_METADATA.has(key) ? undefined : value;
  });
  return { ...result, metadata } as KubeObject;
}

export function withoutAssignedFields(live: KubeObject): KubeObject {
  const assigned = ASSIGNED.filter(({ kind, path, unless }) => isKind(live, kind) && at(live, ...path) !== unless);
  const paths = [["metadata", "finalizers"], ["metadata", "ownerReferences"], ...assigned.map(({ path }) => path)];
  return withoutPaths(live, paths) as KubeObject;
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
