import type { Deletion, DocumentWrite, PatchWrite, Write } from "../cluster/cluster.ts";
import { type ApplyMode, managerOf } from "../cluster/mode.ts";
import { annotationOf, type KubeObject, refOf, stubOf } from "../kube/object/identity.ts";
import { stringify, withAt, withoutNulls, withoutPaths } from "../kube/object/json.ts";
import { LAST_APPLIED } from "../kube/object/last-applied.ts";

const MARK_MANAGER = "kubectl-annotate";
const RESTART_MANAGER = "terraform-provider-k8s-restart";
/** No object has this resource version, so a server-side apply with it can only create. */
const ONLY_IF_ABSENT = "1";
/** The gateway asks the server to check field names, which kubectl would first look up in the OpenAPI document. */
const UNCHECKED = "--validate=false";

/** What kubectl is to do to one object, and what the gateway adds to that. */
export interface Command {
  /** Objects share a process if these and `patch` are equal. */
  args: string[];
  /** Goes into a file, because it may hold secrets. */
  patch?: string;
  /** The content of the object's file. */
  object: KubeObject;
  /** The answer to kubectl's GET. Without one, the object is absent. */
  live?: KubeObject;
  preconditions: { uid?: string; resourceVersion?: string };
  fieldValidation?: ApplyMode["fieldValidation"];
  isDryRun?: boolean;
}

export function writeCommand(write: Write): Command {
  if (write.verb === "patch") return patchCommand(write);
  if (write.verb === "mark") {
    const { ref, labels, annotations } = write;
    return patchCommand({ ref, patch: { metadata: { labels, annotations } }, fieldManager: MARK_MANAGER });
  }
  if (write.verb === "restart") {
    // kubectl rollout restart refuses a paused Deployment, and a second restart within a second.
    const patch = { spec: { template: { metadata: { annotations: write.annotations } } } };
    return patchCommand({ ref: write.ref, patch, fieldManager: RESTART_MANAGER });
  }
  const verb = isPlain(write) ? ["create"] : ["apply", "--openapi-patch=false"];
  return documentCommand([...verb, UNCHECKED], write);
}

/** `kubectl diff` tries many objects at once, where `apply --dry-run` would wait for the server after each. */
export function dryRunCommand(write: DocumentWrite | PatchWrite): Command {
  if (write.verb === "patch") {
    const command = patchCommand({ ...write, resourceVersion: undefined });
    return { ...command, args: [...command.args, "--dry-run=server"], isDryRun: true };
  }
  const args = ["diff", "--concurrency=32"];
  if (write.verb === "apply") {
    return { ...documentCommand(args, { ...write, resourceVersion: undefined }), isDryRun: true };
  }
  // Client-side apply drops the nulls of a new object, and diff does not.
  const object = write.isPlain || write.mode.serverSide ? write.object : (withoutNulls(write.object) as KubeObject);
  return { ...documentCommand(args, { ...write, object }), isDryRun: true };
}

export function deleteCommand({ ref, uid, resourceVersion, cascade }: Deletion): Command {
  const args = ["delete", "--wait=false", `--cascade=${cascade}`];
  return { args, object: stubOf(ref), preconditions: { uid, resourceVersion } };
}

function documentCommand(verb: string[], write: DocumentWrite): Command {
  const { object, mode } = write;
  const isServerSide = mode.serverSide && !isPlain(write);
  const flags = isServerSide ? ["--server-side", `--force-conflicts=${mode.forceConflicts}`] : [];
  const args = [...verb, ...flags, `--field-manager=${managerOf(mode)}`];
  const common = { args, object, fieldValidation: mode.fieldValidation };
  if (write.verb === "create")
    return { ...common, preconditions: isServerSide ? { resourceVersion: ONLY_IF_ABSENT } : {} };
  const live = isServerSide ? stubOf(refOf(object)) : shownFormOf(write.live);
  return { ...common, live, preconditions: { resourceVersion: write.resourceVersion } };
}

function patchCommand(write: Omit<PatchWrite, "verb">): Command {
  const { ref, patch, type = "merge", fieldManager, resourceVersion, fieldValidation } = write;
  const args = ["patch", `--type=${type}`, `--field-manager=${fieldManager}`];
  return { args, patch: stringify(patch), object: stubOf(ref), preconditions: { resourceVersion }, fieldValidation };
}

function isPlain(write: DocumentWrite): boolean {
  return write.verb === "create" && Boolean(write.isPlain);
}

/**
 * A read as kubectl is shown it. Without its resource version, `diff` sets no precondition of its own. With a space
 * after the annotation, kubectl sends a patch even if nothing changes, so that the server has a say on every object.
 */
function shownFormOf(live: KubeObject): KubeObject {
  const applied = annotationOf(live, LAST_APPLIED);
  const bare = withoutPaths(live, [
    ["metadata", "managedFields"],
    ["metadata", "resourceVersion"],
  ]);
  return withAt(bare, ["metadata", "annotations", LAST_APPLIED], applied && `${applied} `) as KubeObject;
}
