import { randomBytes } from "node:crypto";
import { namingSource } from "../diagnostics.ts";
import { type KubeObject, keyOf, refOf } from "../kube/object/identity.ts";
import { at, type Json, objectAt, textAt, withAt } from "../kube/object/json.ts";
import { parseDocuments } from "../kube/parse/documents.ts";
import { objectsIn } from "../kube/parse/objects.ts";

export interface ReleaseName {
  name: string;
  namespace: string;
}

/** The objects in what Helm made of one template. Errors name `source`. */
export function objectsInOutput(text: string, source: string): KubeObject[] {
  return namingSource(source, () => {
    const documents = parseDocuments(text).map(({ value, place }) => ({ value: withName(value), place }));
    return objectsIn(documents).map(({ object }) => object);
  });
}

/** With these, `helm install` takes the object for its own. */
export function withOwnership(object: KubeObject, { name, namespace }: ReleaseName): KubeObject {
  const labelled = withAt(object, ["metadata", "labels", "app.kubernetes.io/managed-by"], "Helm");
  return withAt(labelled, ["metadata", "annotations"], {
    ...objectAt(object, "metadata", "annotations"),
    "meta.helm.sh/release-name": name,
    "meta.helm.sh/release-namespace": namespace,
  }) as KubeObject;
}

/** Subcharts may each bring the same object. As in Helm 4, the last one counts. */
export function withoutRepeats(objects: readonly KubeObject[], namespace: string): KubeObject[] {
  const keyIn = (object: KubeObject): string =>
    keyOf({ ...refOf(object), namespace: refOf(object).namespace || namespace });
  return [...new Map(objects.map((object) => [keyIn(object), object])).values()];
}

/** A hook may leave its name to the server, but kubectl needs one. */
function withName(value: Json): Json {
  const prefix = textAt(value, "metadata", "generateName");
  if (!prefix || at(value, "metadata", "name") || !at(value, "metadata", "annotations", "helm.sh/hook")) return value;
  return withAt(objectAt(value), ["metadata", "name"], prefix.slice(0, 57) + randomBytes(3).toString("hex"));
}
