import { Problem } from "../../diagnostics.ts";
import type { KubeObject } from "../object/identity.ts";
import { at, isObject, type Json, type JsonObject, objectAt, textAt } from "../object/json.ts";

const QUOTE_IT = "YAML reads unquoted values such as 123, 1.0, yes and no as numbers and booleans. Put it in quotes.";

/** These become parts of keys and of URLs. The server checks the rest. */
const IDENTITY_FIELDS: readonly [field: string, pattern: RegExp, rule: string][] = [
  ["kind", /^[a-z][a-z\d-]*$/i, 'Expected a word such as "Deployment", with no group.'],
  ["apiVersion", /^(?:\w[\w.-]*\/)?\w+$/, 'Expected "v1" or "group/version".'],
  ["metadata.name", /^(?!\.\.?$)[^/%]+$/, 'It may not be "." or "..", nor hold "/" or "%".'],
  ["metadata.namespace", /^[^/%.]*$/, "Expected lower-case letters, digits and hyphens."],
];

/** Maps whose values must be strings. A row with a kind is for that kind of the core group alone. */
const TEXT_MAPS: readonly { path: string[]; kind?: string }[] = [
  { path: ["metadata", "labels"] },
  { path: ["metadata", "annotations"] },
  { path: ["data"], kind: "Secret" },
  { path: ["stringData"], kind: "Secret" },
  { path: ["data"], kind: "ConfigMap" },
];

/** The value, if it is a Kubernetes object. Errors start with `place`. */
export function checkObject(value: Json, place: string): KubeObject {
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
  for (const { path, kind } of TEXT_MAPS) {
    if (kind && (object.apiVersion !== "v1" || object.kind !== kind)) continue;
    if (!isObject(at(object, ...path) ?? {})) return [`needs a map for ${path.join(".")}`, "Write it as key: value."];
    for (const [key, value] of Object.entries(objectAt(object, ...path))) {
      if (value === null || typeof value === "string") continue;
      const found = typeof value === "object" ? "map or list" : typeof value === "boolean" ? "boolean" : "number";
      return [`needs a string for ${path.join(".")}.${key}, not a ${found}`, QUOTE_IT];
    }
  }
  return undefined;
}
