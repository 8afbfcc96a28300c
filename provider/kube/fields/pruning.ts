import type { KubeObject } from "../object/identity.ts";
import { at, equal, isObject, type Json, type JsonObject, listAt, objectAt, textAt } from "../object/json.ts";
import { formatKey } from "./path.ts";

// The API server prunes from a custom resource every field that its CRD's schema does not have.

/** A schema, as the server's pruning walks it. */
interface Shape {
  schema: JsonObject;
  /** Fields that the schema does not name stay. */
  preserves: boolean;
}

/** The objects of one version, and two schemas of which the second keeps less. */
export interface Narrowing {
  version: string;
  before: Shape;
  after: Shape;
}

const ANYTHING: Shape = { schema: {}, preserves: true };
const NEVER_PRUNED = ["apiVersion", "kind", "metadata"];

/** Where a change to a CRD may take fields from its objects. */
export function narrowingsOf(before: KubeObject, after: KubeObject): Narrowing[] {
  const isStored = (version: Json): boolean => at(version, "storage") === true;
  const isConverted = textAt(after, "spec", "conversion", "strategy") === "Webhook";
  // Without a webhook, an object goes from one stored version to the next with its fields as they are.
  const follows = (next: Json, old: Json): boolean =>
    at(next, "name") === at(old, "name") || (!isConverted && isStored(old) && isStored(next));
  const served = listAt(before, "spec", "versions").filter((version) => at(version, "served") === true);
  return served.flatMap((old) =>
    listAt(after, "spec", "versions")
      .filter((next) => follows(next, old))
      .map((next) => ({ version: textAt(old, "name") ?? "", before: rootOf(before, old), after: rootOf(after, next) }))
      .filter((one) => narrows(one.before, one.after)),
  );
}

/** The fields that an object would lose. One that only has the old schema's default is no loss. */
export function prunedFieldsOf(object: KubeObject, { before, after }: Narrowing): string[] {
  return [...new Set(prunedWithin(object, before, after, ""))].map((path) => path.replace(/^\./, ""));
}

function narrows(before: Shape | undefined, after: Shape | undefined): boolean {
  if (before === undefined || after === ANYTHING) return false;
  if (after === undefined) return true;
  if (before.preserves === after.preserves && equal(before.schema, after.schema)) return false;
  const named = Object.keys({ ...objectAt(before.schema, "properties"), ...objectAt(after.schema, "properties") });
  const hasItems = [before, after].some(({ schema }) => schema.items !== undefined);
  return (
    [...named, undefined].some((key) => narrows(memberOf(before, key), memberOf(after, key))) ||
    (hasItems && narrows(itemOf(before), itemOf(after)))
  );
}

function prunedWithin(value: Json, before: Shape, after: Shape, path: string): string[] {
  if (Array.isArray(value))
    return value.flatMap((one) => prunedWithin(one, itemOf(before), itemOf(after), `${path}[*]`));
  if (!isObject(value) || after === ANYTHING) return [];
  return Object.entries(value).flatMap(([key, member]) => {
    const [old = ANYTHING, next] = [memberOf(before, key), memberOf(after, key)];
    if (next) return prunedWithin(member, old, next, path + formatKey(key));
    return isDefault(member, old) ? [] : path + formatKey(key);
  });
}

/** The server fills in the defaults within a default too. */
function isDefault(value: Json, shape: Shape, given = shape.schema.default): boolean {
  if (!isObject(value) || !isObject(given)) return equal(value, given);
  return Object.entries(value).every(([key, one]) => isDefault(one, memberOf(shape, key) ?? ANYTHING, at(given, key)));
}

function rootOf(crd: KubeObject, version: Json): Shape {
  if (at(crd, "spec", "preserveUnknownFields") === true) return ANYTHING;
  return shapeOf({ ...objectAt(version, "schema", "openAPIV3Schema"), "x-kubernetes-embedded-resource": true });
}

/** Undefined for a key that is pruned. Without a key: of any that the schema does not name. */
function memberOf({ schema, preserves }: Shape, key: string | undefined): Shape | undefined {
  if (key && schema["x-kubernetes-embedded-resource"] === true && NEVER_PRUNED.includes(key)) return ANYTHING;
  const member = (key === undefined ? undefined : at(schema, "properties", key)) ?? schema.additionalProperties;
  if (member) return shapeOf(objectAt(member));
  return preserves ? ANYTHING : undefined;
}

function itemOf({ schema, preserves }: Shape): Shape {
  const item = shapeOf(objectAt(schema, "items"));
  return { ...item, preserves: preserves || item.preserves };
}

function shapeOf(schema: JsonObject): Shape {
  return { schema, preserves: schema["x-kubernetes-preserve-unknown-fields"] === true };
}
