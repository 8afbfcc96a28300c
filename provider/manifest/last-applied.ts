import { annotationOf, type KubeObject } from "./identity.ts";
import { at, isObject, mapObject, objectAt, parseJson, stringify, withAt } from "./json.ts";
import { isKind } from "./kinds.ts";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
/** Stands for a Secret's value. It is not base64, so applying the annotation by hand fails and blanks nothing. */
const OMITTED = "(omitted)";

/** What kubectl apply was last given, if the object says so. */
export function lastAppliedOf(live: KubeObject): KubeObject | undefined {
  try {
    const value = parseJson(annotationOf(live, LAST_APPLIED) ?? "null");
    return isObject(value) && isObject(value.metadata) ? (value as KubeObject) : undefined;
  } catch {
    return undefined;
  }
}

/** An object with the annotation that kubectl apply writes for a document. Of a Secret it holds the keys alone. */
export function withLastApplied(object: KubeObject, document: KubeObject | undefined): KubeObject {
  // Go's JSON encoder escapes these.
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text =
    document && `${stringify(withSecretData(document, () => OMITTED)).replace(/[<>&\u2028\u2029]/g, escaped)}\n`;
  return withAt(object, ["metadata", "annotations", LAST_APPLIED], text) as KubeObject;
}

/** The document in an annotation, with the live values where `withLastApplied` has left them out. */
export function withOmittedValues(applied: KubeObject, live: KubeObject): KubeObject {
  return withSecretData(applied, (value, key) => (value === OMITTED ? at(live, "data", key) : value));
}

function withSecretData(object: KubeObject, change: Parameters<typeof mapObject>[1]): KubeObject {
  if (!isKind(object, "secret") || !isObject(object.data)) return object;
  return { ...object, data: mapObject(objectAt(object, "data"), (value, key) => value && change(value, key)) };
}
