import { defineKind } from "./kind.ts";
import { type Definition, identifierOf, idOf, type OpenApiSchema } from "./model.ts";

/** What a cluster serves under /openapi/v3 for one group and version. */
export interface OpenApiDocument {
  paths?: Record<string, Record<string, Operation>>;
  components?: { schemas?: Record<string, OpenApiSchema> };
}

interface Operation {
  "x-kubernetes-action"?: string;
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string };
}

const OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/** Every kind in the documents, and the types that they refer to. */
export function definitionsServed(documents: OpenApiDocument[]): Definition[] {
  const schemas = new Map(documents.flatMap(({ components }) => Object.entries(components?.schemas ?? {})));
  const served = new Set(documents.flatMap(servedKinds));
  const kinds = [...schemas].flatMap(([key, schema]) =>
    (schema["x-kubernetes-group-version-kind"] ?? [])
      .filter(({ group, version, kind }) => served.has(`${group}/${version}/${kind}`))
      .map(({ group, version, kind }): [string, Definition] => [key, defineKind(group, version, kind, schema)]),
  );
  const modules = new Map(kinds.map(([key, { module }]) => [packageOf(key), module]));
  const kindKeys = new Set(kinds.map(([key]) => key));
  const referred = new Map<string, Definition>();

  const refer = (key: string): string => {
    // A kind inside another, such as a StatefulSet's claims, is written without apiVersion and kind.
    const name = identifierOf(key.slice(key.lastIndexOf(".") + 1)) + (kindKeys.has(key) ? "Fields" : "");
    const module = modules.get(packageOf(key)) ?? sharedModuleOf(key);
    const definition = referred.get(key) ?? { module, name, schema: schemas.get(key) ?? {} };
    referred.set(key, definition);
    return idOf(definition);
  };
  const link = ([key, definition]: [string, Definition]): Definition => ({
    ...definition,
    schema: rewrite(definition.schema, refer, isGoType(key)),
  });

  if (schemas.has(OBJECT_META)) refer(OBJECT_META);
  const definitions = kinds.map(link);
  // A Map's iterator also visits the entries that `refer` adds on the way.
  for (const entry of referred) definitions.push(link(entry));
  return definitions;
}

/** The paths tell kinds from lists, options and events of a watch, which carry the same annotation. */
function servedKinds({ paths = {} }: OpenApiDocument): string[] {
  return Object.values(paths)
    .flatMap((operations) => Object.values(operations))
    .filter((operation) => operation["x-kubernetes-action"] !== "connect")
    .flatMap((operation) => operation["x-kubernetes-group-version-kind"] ?? [])
    .map(({ group, version, kind }) => `${group}/${version}/${kind}`);
}

function packageOf(key: string): string {
  return key.slice(0, key.lastIndexOf("."));
}

/** Where the types of a package without kinds go. */
function sharedModuleOf(key: string): string {
  return key.startsWith("io.k8s.apimachinery.") ? "meta/v1" : `shared/${packageOf(key).replace(/[^\w.-]/g, "_")}`;
}

/** As opposed to the schema of a CRD. */
function isGoType(key: string): boolean {
  return key.startsWith("io.k8s.api.") || key.includes(".pkg.");
}

/** Turns references into ids. For a Go type, drops the zero values that its schema passes off as defaults. */
function rewrite(schema: OpenApiSchema, refer: (key: string) => string, dropsZeroDefaults: boolean): OpenApiSchema {
  const visit = (member: OpenApiSchema): OpenApiSchema => rewrite(member, refer, dropsZeroDefaults);
  const { $ref, allOf, items, properties, additionalProperties } = schema;
  const copy = { ...schema };
  const target = $ref ?? allOf?.[0]?.$ref;
  if (target?.startsWith("#/")) copy.$ref = refer(target.slice(target.lastIndexOf("/") + 1));
  if (items) copy.items = visit(items);
  if (typeof additionalProperties === "object") copy.additionalProperties = visit(additionalProperties);
  if (properties) {
    copy.properties = Object.fromEntries(Object.entries(properties).map(([name, member]) => [name, visit(member)]));
  }
  if (dropsZeroDefaults && ['""', "0", "false", "{}"].includes(JSON.stringify(copy.default))) delete copy.default;
  return copy;
}
