import type { KubeObject } from "./identity.ts";
import { at, withAt } from "./json.ts";

const ANNOTATIONS = ["spec", "template", "metadata", "annotations"];
/** What `kubectl rollout restart` sets. */
export const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";
const OWN_RESTARTED_AT = "terraform-provider-k8s/restartedAt";

/** A document that was exported after a restart declares kubectl's annotation, and another value would be drift. */
export function restartAnnotationFor(document: KubeObject): string {
  return at(document, ...ANNOTATIONS, RESTARTED_AT) ? OWN_RESTARTED_AT : RESTARTED_AT;
}

/** Charts print `annotations:` with no value. Applied, that null would undo a restart, and so roll the pods again. */
export function keepingRestart(document: KubeObject, live: KubeObject | undefined): KubeObject {
  const wouldUndo = at(document, ...ANNOTATIONS) === null && at(live, ...ANNOTATIONS, RESTARTED_AT);
  return wouldUndo ? (withAt(document, ANNOTATIONS, {}) as KubeObject) : document;
}
