import { Problem } from "../../diagnostics.ts";
import { formatRef, type KubeObject, keyOf, refOf } from "../object/identity.ts";
import { at, isObject, type Json, type JsonObject, stringifyForTerraform, textAt } from "../object/json.ts";
import { type Document, parseDocuments } from "./documents.ts";
import { checkObjectCount } from "./limits.ts";
import { checkObject } from "./validate.ts";
import { formatYaml } from "./yaml.ts";

export interface Located {
  object: KubeObject;
  place: string;
}

/** Every Kubernetes object in a text, as written, with Lists and arrays unpacked. */
export function parseObjects(content: string): Located[] {
  return objectsIn(parseDocuments(content));
}

export function objectsIn(documents: Document[]): Located[] {
  const found: Located[] = [];
  const unpack = (value: Json, place: string, inherited: JsonObject): void => {
    const items = Array.isArray(value) ? value : itemsOf(value);
    if (items === undefined) {
      const object = checkObject(isObject(value) && !value.kind ? { ...inherited, ...value } : value, place);
      checkObjectCount(found.push({ object, place }));
      return;
    }
    checkObjectCount(items.length);
    items.forEach((item, index) => {
      if (item !== null) unpack(item, `${place}, item ${index + 1}`, itemTypeOf(value));
    });
  };
  for (const { value, place } of documents) unpack(value, place, {});
  return found;
}

/** The objects by their key in `manifests`. */
export function byKey(objects: Located[]): Map<string, Located> {
  const keyed = new Map<string, Located>();
  for (const located of objects) {
    const key = keyOf(refOf(located.object));
    const first = keyed.get(key);
    if (first) throw duplicateProblem(first, located);
    keyed.set(key, located);
  }
  return keyed;
}

export function duplicateProblem(first: Located, second: Located): Problem {
  return new Problem(
    `${second.place}: ${formatRef(refOf(second.object))} is declared twice`,
    `It is a duplicate of the object in ${first.place.toLowerCase()}. Remove one, or merge them.`,
  );
}

/** A YAML stream that `parseObjects` and kubectl read back as the same objects. */
export function formatObjects(objects: Json[]): string {
  const documents = objects.map((object) => {
    const text = formatYaml(object);
    // Terraform normalises Unicode. An object that this would alter is written as JSON, with escapes.
    return text === text.normalize() ? text : `${stringifyForTerraform(object)}\n`;
  });
  return documents.join("---\n");
}

function itemsOf(value: Json): Json[] | undefined {
  const items = at(value, "items");
  const isList = textAt(value, "kind")?.endsWith("List");
  if (Array.isArray(items)) return isList || at(value, "metadata", "name") === undefined ? items : undefined;
  return isList && !items && at(value, "metadata", "name") === undefined ? [] : undefined;
}

/** The items of a typed list, such as ConfigMapList, may leave their type out. */
function itemTypeOf(list: Json): JsonObject {
  const kind = textAt(list, "kind")?.replace(/List$/, "");
  return kind ? { kind, apiVersion: at(list, "apiVersion") ?? null } : {};
}
