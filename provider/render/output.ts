import { namingSource, Problem } from "../diagnostics.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { isObject, type Json, type JsonObject, textAt } from "../kube/object/json.ts";
import { type Document, parseDocuments } from "../kube/parse/documents.ts";
import { objectsIn } from "../kube/parse/objects.ts";

/** What a Metacontroller-style hook may answer beside `children`. */
const HOOK_FIELDS = ["status", "resyncAfterSeconds", "finalized"];

/** The objects in a YAML stream, JSON array, List, nested map or `{"children": ...}`. Errors start with `origin`. */
export function readOutput(text: string, origin: string): KubeObject[] {
  return namingSource(origin, () => {
    const documents = parseDocuments(text).flatMap(({ value, place }) => flatten(value, place, ""));
    return objectsIn(documents).map(({ object }) => object);
  });
}

function flatten(value: Json, document: string, path: string): Document[] {
  const place = path ? `${document}, at ${path}` : document;
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item, index) => flatten(item, document, `${path}[${index}]`));
  if (!isObject(value)) {
    throw new Problem(
      `${place}: not a Kubernetes object`,
      "Expected an object with apiVersion, kind and metadata, or a list or map of them. Messages belong on standard error.",
    );
  }
  if (isMeantAsObject(value)) return [{ value, place }];
  const ignored = path === "" && "children" in value ? HOOK_FIELDS : [];
  return Object.entries(value)
    .filter(([key]) => !ignored.includes(key))
    .flatMap(([key, member]) => flatten(member, document, path ? `${path}.${key}` : key));
}

/** Any one of these fields is enough, so that the error about an incomplete object names what it lacks. */
function isMeantAsObject(value: JsonObject): boolean {
  return (textAt(value, "kind") ?? textAt(value, "apiVersion") ?? textAt(value, "metadata", "name")) !== undefined;
}
