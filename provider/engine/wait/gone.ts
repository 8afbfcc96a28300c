import type { Cluster } from "../../cluster/cluster.ts";
import { listSome } from "../../diagnostics.ts";
import { formatRef, type KubeObject, refOf, uidOf } from "../../kube/object/identity.ts";
import { listAt, textAt } from "../../kube/object/json.ts";
import { CRD, isKind } from "../../kube/object/kinds.ts";
import { READY, waiting } from "../../kube/status/readiness.ts";
import type { Awaited } from "./wait.ts";

const MOST_INSTANCES = 10;
/** A CRD that no instance holds is gone sooner, and a list would make the server load its schema first. */
const LIST_AFTER_MS = 3000;

/** Passes once this very object has gone, even if another has taken its name. */
export function untilGone(cluster: Cluster, object: KubeObject): Awaited {
  const listFrom = Date.now() + LIST_AFTER_MS;
  return {
    ref: refOf(object),
    async check(live) {
      if (live === undefined || uidOf(live) !== uidOf(object)) return READY;
      const instances = isKind(live, CRD) && Date.now() > listFrom ? await instancesOf(cluster, live) : [];
      const lines = instances.map((one) => `${formatRef(refOf(one))} (${describeFinalizers(one)})`);
      const held = lines.length > 0 ? `\n  These objects of its kind are left: ${listSome(lines, MOST_INSTANCES)}` : "";
      return waiting(whatHolds(live) + held);
    },
  };
}

export function whatHolds(live: KubeObject): string {
  // A Namespace's conditions say what is left in it.
  const remarks = listAt(live, "status", "conditions")
    .filter((condition) => live.kind === "Namespace" && textAt(condition, "status") === "True")
    .map((condition) => `\n  ${textAt(condition, "message")}`);
  return `it is being deleted, and is ${describeFinalizers(live)}${remarks.join("")}`;
}

function describeFinalizers(live: KubeObject): string {
  const finalizers = [...listAt(live, "metadata", "finalizers"), ...listAt(live, "spec", "finalizers")];
  return finalizers.length > 0 ? `held by the finalizers ${finalizers.join(", ")}` : "still there";
}

/** They only help to explain, and listing them may be forbidden. */
async function instancesOf(cluster: Cluster, definition: KubeObject): Promise<KubeObject[]> {
  const kind = textAt(definition, "spec", "names", "kind") ?? "";
  try {
    const resource = await cluster.findKind({ apiVersion: `${textAt(definition, "spec", "group")}/`, kind });
    return resource ? await cluster.list(resource, "", {}) : [];
  } catch {
    return [];
  }
}
