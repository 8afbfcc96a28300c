import { pathsFor } from "../kube/fields/fields.ts";
import { withoutFields } from "../kube/fields/ignored.ts";
import type { Step } from "../kube/fields/path.ts";
import { groupKindOf, type KubeObject, keyOf, type Ref } from "../kube/object/identity.ts";
import { at, textAt } from "../kube/object/json.ts";
import type { ApplyOptions } from "./options.ts";

export const REPLICAS = ["spec", "replicas"];
export const REPLICAS_PATH: Step[] = REPLICAS.map((key) => ({ type: "key", key }));
export const HPA = { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler" };

/** Kinds that set the replica count of the object in their `spec.scaleTargetRef`. */
const AUTOSCALERS = [groupKindOf(HPA), "scaledobject.keda.sh"];

interface Placed {
  ref: Ref;
  object: KubeObject;
}

export function isAutoscaler(ref: Ref): boolean {
  return AUTOSCALERS.includes(groupKindOf(ref));
}

/** The identities of the objects that the autoscalers among these target. */
export function scaledBy(objects: readonly Placed[]): Set<string> {
  const targets = objects.flatMap(({ ref, object }) => {
    if (!isAutoscaler(ref)) return [];
    const target = (field: string): string | undefined => textAt(object, "spec", "scaleTargetRef", field);
    const [apiVersion, kind] = [target("apiVersion") || "apps/v1", target("kind") || "Deployment"];
    return keyOf({ apiVersion, kind, namespace: ref.namespace, name: target("name") ?? "" });
  });
  return new Set(targets);
}

export function declaresReplicas(document: KubeObject | undefined): boolean {
  return typeof at(document, ...REPLICAS) === "number";
}

/** Objects whose replica count both their document and an autoscaler beside them set. */
export function contestedReplicas<T extends Placed>(objects: readonly T[], options: ApplyOptions): T[] {
  const scaled = scaledBy(objects);
  return objects.filter(
    ({ ref, object }) =>
      scaled.has(keyOf(ref)) && declaresReplicas(withoutFields(object, pathsFor(options.ignoreFields, ref))),
  );
}
