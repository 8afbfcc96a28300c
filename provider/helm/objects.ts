import { randomBytes } from "node:crypto";
import { namingSource, Problem } from "../diagnostics.ts";
import { type KubeObject, keyOf, refOf } from "../kube/object/identity.ts";
import { at, isEmpty, type Json, objectAt, textAt, withAt } from "../kube/object/json.ts";
import { type Document, parseDocuments } from "../kube/parse/documents.ts";
import { objectsIn } from "../kube/parse/objects.ts";
import { asItemOf, isHook, isTestOnly } from "./hooks.ts";

export interface ReleaseName {
  name: string;
  namespace: string;
}

export interface Output {
  objects: KubeObject[];
  hooks: KubeObject[];
}

/** What Helm made of one template. Errors name `source`. */
export function readOutput(text: string, source: string): Output {
  return namingSource(source, () => {
    const documents = parseDocuments(text);
    return {
      objects: objectsIn(documents.filter(({ value }) => !isHook(value))).map(({ object }) => object),
      hooks: documents.filter(({ value }) => isHook(value)).flatMap(hooksIn),
    };
  });
}

function hooksIn({ value, place }: Document): KubeObject[] {
  const items = at(value, "items");
  const named = Array.isArray(items) ? { ...objectAt(value), items: items.map(withName) } : withName(value);
  try {
    const objects = objectsIn([{ value: named, place }]).map(({ object }) => object);
    return objects.map((object) => (object.kind === at(value, "kind") ? object : asItemOf(value, object)));
  } catch (error) {
    // Helm installs a chart whose test is broken.
    if (error instanceof Problem && isTestOnly(value)) return [];
    throw error;
  }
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

/** As a record has it. The label stays, because most charts set it themselves. */
export function withoutOwnership(object: KubeObject): KubeObject {
  const annotations = objectAt(object, "metadata", "annotations");
  const { "meta.helm.sh/release-name": _name, "meta.helm.sh/release-namespace": _namespace, ...own } = annotations;
  return withAt(object, ["metadata", "annotations"], isEmpty(own) ? undefined : own) as KubeObject;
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
  if (!prefix || at(value, "metadata", "name")) return value;
  return withAt(objectAt(value), ["metadata", "name"], prefix.slice(0, 57) + randomBytes(3).toString("hex"));
}
