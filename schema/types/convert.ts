import { OBJECT_META } from "./metadata.ts";
import { InvalidDefinition, idOf, type OpenApiSchema } from "./model.ts";

/** JSON Schema, draft 7. */
export type JsonSchema = Record<string, unknown>;

/** What differs between the outputs. */
export interface Dialect {
  reference(id: string): JsonSchema;
  /** An embedded resource of any kind. */
  embedded(): JsonSchema;
  /** How to say that any value will do, if an empty schema does not. */
  anything?: JsonSchema;
  /** Whether every value may be null, or only those that the schema calls nullable. */
  isAllNullable: boolean;
  /** Whether `required` is dropped. */
  isPartial: boolean;
}

const TYPES = ["object", "array", "string", "integer", "number", "boolean"];
const BOUNDS = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"] as const;
const RESOURCE_FIELDS: Record<string, OpenApiSchema> = {
  apiVersion: { type: "string" },
  kind: { type: "string" },
  metadata: { $ref: idOf(OBJECT_META) },
};

/**
 * A Kubernetes schema as JSON Schema. Objects are closed, because the server drops or refuses unknown fields.
 * Formats, CEL rules and anyOf, oneOf and not are left to the server, which applies defaults before it checks them.
 */
export function convert(schema: OpenApiSchema, dialect: Dialect, path = ""): JsonSchema {
  checkShape(schema, path);
  const notes: JsonSchema = {};
  if (typeof schema.description === "string") notes.description = schema.description;
  if (schema.default !== undefined) notes.default = schema.default;
  if (schema.$ref) return { ...notes, ...dialect.reference(schema.$ref) };
  if (isAnyResource(schema)) return { ...notes, ...dialect.embedded() };

  const types = typesOf(schema);
  if (types.length === 0 && !schema.enum) return { ...notes, ...dialect.anything };
  const isNullable = dialect.isAllNullable || schema.nullable === true;
  const allowed = isNullable && types.length > 0 ? [...types, "null"] : types;
  return {
    ...notes,
    ...(allowed.length > 0 && { type: allowed.length === 1 ? allowed[0] : allowed }),
    ...(schema.enum?.length && { enum: [...new Set([...schema.enum, ...(isNullable ? [null] : [])])] }),
    ...constraintsOf(schema, dialect),
    ...(types.includes("array") && { items: convert(schema.items ?? {}, dialect, `${path}[]`) }),
    ...(types.includes("object") && fieldsOf(schema, dialect, path)),
  };
}

function checkShape(schema: OpenApiSchema, path: string): void {
  const fail = (reason: string): never => {
    throw new InvalidDefinition(`The schema of ${path.replace(/^\./, "") || "the kind"} ${reason}.`);
  };
  if (typeof schema !== "object" || schema === null || Array.isArray(schema)) fail("is not a map");
  if (schema.type && !TYPES.includes(schema.type)) {
    fail(`has the type ${JSON.stringify(schema.type)}. Expected one of ${TYPES.join(", ")}`);
  }
  for (const keyword of ["required", "enum", "oneOf", "anyOf"] as const) {
    if (!Array.isArray(schema[keyword] ?? [])) fail(`needs a list for ${keyword}`);
  }
}

function isAnyResource(schema: OpenApiSchema): boolean {
  const names = Object.keys(schema.properties ?? {});
  return schema["x-kubernetes-embedded-resource"] === true && names.every((name) => name in RESOURCE_FIELDS);
}

function typesOf(schema: OpenApiSchema): string[] {
  if (schema["x-kubernetes-int-or-string"] || schema.format === "int-or-string") return ["integer", "string"];
  if (schema.type) return [schema.type];
  if (schema.properties) return ["object"];
  // A built-in Quantity is one of a string and a number.
  const choices = (schema.oneOf ?? schema.anyOf ?? []).map((choice) => choice?.type ?? "");
  return choices.every((type) => TYPES.includes(type)) ? [...new Set(choices)] : [];
}

function constraintsOf(schema: OpenApiSchema, { isPartial }: Dialect): JsonSchema {
  const limits = [
    ...BOUNDS.filter((name) => !(isPartial && name === "minProperties")).map((name) => [name, schema[name]]),
    [schema.exclusiveMinimum ? "exclusiveMinimum" : "minimum", schema.minimum],
    [schema.exclusiveMaximum ? "exclusiveMaximum" : "maximum", schema.maximum],
  ];
  return {
    ...Object.fromEntries(limits.filter(([, limit]) => typeof limit === "number")),
    ...(isPortable(schema.pattern) && { pattern: schema.pattern }),
  };
}

/** Patterns are Go's. One that JavaScript refuses, or reads otherwise, would break the whole schema. */
function isPortable(pattern: unknown): boolean {
  try {
    return typeof pattern === "string" && !pattern.includes("[:") && Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

function fieldsOf(schema: OpenApiSchema, dialect: Dialect, path: string): JsonSchema {
  const { additionalProperties: others } = schema;
  const fields = { ...schema.properties, ...(schema["x-kubernetes-embedded-resource"] && RESOURCE_FIELDS) };
  const names = Object.keys(fields);
  const isOpen = names.length === 0 || others === true || schema["x-kubernetes-preserve-unknown-fields"] === true;
  // The server fills in defaults before it checks what is required.
  const required = (schema.required ?? []).filter((name) => fields[name]?.default === undefined);
  const properties = Object.entries(fields).map(([name, field]) => [name, convert(field, dialect, `${path}.${name}`)]);
  return {
    ...(names.length > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.length > 0 && !dialect.isPartial && { required: [...new Set(required)] }),
    additionalProperties: others && others !== true ? convert(others, dialect, `${path}.*`) : isOpen,
  };
}
