import { annotationOf, type KubeObject } from "./identity.ts";
import { at, isObject, mapObject, objectAt, parseJson, stringifyAsGo, withAt, withoutPaths } from "./json.ts";
import { isKind } from "./kinds.ts";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
/** In its place on a Secret, without the values. Under the usual name, kubectl would take it for the document. */
export const LAST_APPLIED_KEYS = "terraform-provider-k8s/last-applied-keys";
const OMITTED = "(omitted)";

export function lastAppliedTextOf(live: KubeObject): string | undefined {
  return annotationOf(live, LAST_APPLIED) ?? annotationOf(live, LAST_APPLIED_KEYS);
}

/** The document that was last applied, by kubectl or by this provider, if the object says so. */
export function lastAppliedOf(live: KubeObject): KubeObject | undefined {
  try {
    const value = parseJson(lastAppliedTextOf(live) ?? "null");
    return isObject(value) && isObject(value.metadata) ? (value as KubeObject) : undefined;
  } catch {
    return undefined;
  }
}

/** An object with the annotation that records a document, as kubectl apply writes it. */
export function withLastApplied(object: KubeObject, document: KubeObject): KubeObject {
  const text = `${stringifyAsGo(withSecretData(document, () => OMITTED))}\n`;
  const name = isKind(object, "secret") ? LAST_APPLIED_KEYS : LAST_APPLIED;
  return withAt(withoutLastApplied(object), ["metadata", "annotations", name], text) as KubeObject;
}

export function withoutLastApplied(object: KubeObject): KubeObject {
  const paths = [LAST_APPLIED, LAST_APPLIED_KEYS].map((name) => ["metadata", "annotations", name]);
  return withoutPaths(object, paths) as KubeObject;
}

/** The document in an annotation, with the live values where `withLastApplied` has left them out. */
export function withOmittedValues(applied: KubeObject, live: KubeObject): KubeObject {
  return withSecretData(applied, (value, key) => (value === OMITTED ? at(live, "data", key) : value));
}

function withSecretData(object: KubeObject, change: Parameters<typeof mapObject>[1]): KubeObject {
  if (!isKind(object, "secret") || !isObject(object.data)) return object;
  return { ...object, data: mapObject(objectAt(object, "data"), (value, key) => value && change(value, key)) };
}
