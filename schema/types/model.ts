/** The parts of an OpenAPI v3 schema, as Kubernetes writes them, that generation reads. */
export interface OpenApiSchema {
  $ref?: string;
  description?: string;
  type?: string;
  format?: string;
  enum?: unknown[];
  default?: unknown;
  nullable?: boolean;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  minProperties?: number;
  maxProperties?: number;
  properties?: Record<string, OpenApiSchema>;
  additionalProperties?: boolean | OpenApiSchema;
  required?: string[];
  items?: OpenApiSchema;
  allOf?: OpenApiSchema[];
  oneOf?: OpenApiSchema[];
  anyOf?: OpenApiSchema[];
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-embedded-resource"?: boolean;
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
}

export interface TypeName {
  /** The file that declares it, without an extension: "apps/v1", "core/v1". */
  module: string;
  name: string;
}

/** A kind, or a type that kinds share. */
export interface Definition extends TypeName {
  schema: OpenApiSchema;
  resource?: Resource;
}

export interface Resource {
  apiVersion: string;
  kind: string;
}

export type Kind = Definition & { resource: Resource };

/** Text by relative path. */
export type Files = Map<string, string>;

/** A CRD or XRD that types cannot be made from. */
export class InvalidDefinition extends Error {}

export function isKind(definition: Definition): definition is Kind {
  return definition.resource !== undefined;
}

/** What a `$ref` holds. */
export function idOf({ module, name }: TypeName): string {
  return `${module}/${name}`;
}

export function parseId(id: string): TypeName {
  const cut = id.lastIndexOf("/");
  return { module: id.slice(0, cut), name: id.slice(cut + 1) };
}

/** Groups, versions and kinds become paths and identifiers, so they are held to the API server's rules. */
export function checkName(field: "group" | "version" | "kind", value: unknown): string {
  const rule = field === "group" ? /^[a-z\d][a-z\d.-]*$/ : /^[A-Za-z][A-Za-z\d-]*$/;
  if (typeof value === "string" && rule.test(value)) return value;
  throw new InvalidDefinition(value ? `${JSON.stringify(value)} is not a valid ${field}.` : `It names no ${field}.`);
}

export function identifierOf(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/\W/g, "_");
}
