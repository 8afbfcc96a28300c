import { Problem } from "../diagnostics.ts";
import { type Document, parseDocuments } from "./documents.ts";
import { formatRef, type KubeObject, keyOf, refOf } from "./identity.ts";
import { at, isObject, type Json, type JsonObject, objectAt, stringifyForTerraform, textAt } from "./json.ts";
import { checkObjectCount } from "./limits.ts";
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

function checkObject(value: Json, place: string): KubeObject {
  if (!isObject(value)) {
    throw new Problem(
      `${place}: not a Kubernetes object`,
      `Expected a map with apiVersion, kind and metadata, but found a ${typeof value}. To read a file, use file().`,
    );
  }
  const fault = faultOf(value);
  if (fault === undefined) return value as KubeObject;
  const name = [textAt(value, "kind"), textAt(value, "metadata", "name")].filter(Boolean).join("/");
  throw new Problem(`${place}: ${name || "the object"} ${fault[0]}`, fault[1]);
}

const QUOTE_IT = "YAML reads unquoted values such as 123, 1.0, yes and no as numbers and booleans. Put it in quotes.";

/** These become parts of keys and of URLs. The server checks the rest. */
const IDENTITY_FIELDS: readonly [field: string, pattern: RegExp, rule: string][] = [
  ["kind", /^[a-z][a-z\d-]*$/i, 'Expected a word such as "Deployment", with no group.'],
  ["apiVersion", /^(?:\w[\w.-]*\/)?\w+$/, 'Expected "v1" or "group/version".'],
  ["metadata.name", /^(?!\.\.?$)[^/%]+$/, 'It may not be "." or "..", nor hold "/" or "%".'],
  ["metadata.namespace", /^[^/%.]*$/, "Expected lower-case letters, digits and hyphens."],
];

function faultOf(object: JsonObject): [summary: string, detail: string] | undefined {
  if (!at(object, "metadata", "name") && at(object, "metadata", "generateName")) {
    return ["has generateName but no name", "kubectl apply cannot track a generated name. Set metadata.name."];
  }
  for (const [field, pattern, rule] of IDENTITY_FIELDS) {
    const value = at(object, ...field.split(".")) ?? "";
    if (typeof value !== "string") return [`needs a string for ${field}`, QUOTE_IT];
    if (/\{\{|\$\{/.test(value)) return [`has an unrendered template in ${field}`, "Render it first."];
    if (pattern.test(value)) continue;
    if (value === "") return [`has no ${field}`, "Every object needs apiVersion, kind and metadata.name."];
    return [`has an invalid ${field}`, rule];
  }
  const textMaps = [
    ["metadata", "labels"],
    ["metadata", "annotations"],
  ];
  if (object.apiVersion === "v1" && object.kind === "Secret") textMaps.push(["data"], ["stringData"]);
  if (object.apiVersion === "v1" && object.kind === "ConfigMap") textMaps.push(["data"]);
  for (const path of textMaps) {
    if (!isObject(at(object, ...path) ?? {})) return [`needs a map for ${path.join(".")}`, "Write it as key: value."];
    for (const [key, value] of Object.entries(objectAt(object, ...path))) {
      if (value === null || typeof value === "string") continue;
      const found = typeof value === "object" ? "map or list" : typeof value === "boolean" ? "boolean" : "number";
      return [`needs a string for ${path.join(".")}.${key}, not a ${found}`, QUOTE_IT];
    }
  }
  return undefined;
}
