import { posix } from "node:path";
import { convert, type JsonSchema } from "./convert.ts";
import { type Definition, type Files, idOf, isKind, type Kind } from "./model.ts";

const $schema = "http://json-schema.org/draft-07/schema#";
const COMPLETE = "schemas";
/** The same schemas with no field required: patches or a controller complete an embedded resource. */
const EMBEDDED = "schemas/embedded";

/** One file for each definition, and an index that picks among them. */
export function jsonSchemasOf(definitions: Definition[]): Files {
  const files: Files = new Map();
  let isEmbeddingUsed = false;
  const write = (path: string, schema: JsonSchema): void => {
    files.set(path, `${JSON.stringify({ $schema, ...schema }, null, 2)}\n`);
  };
  const writeTree = (root: string): void => {
    for (const definition of definitions) {
      // Draft 7 ignores whatever stands beside a $ref, such as the field's description.
      const link = (path: string): JsonSchema => ({
        allOf: [{ $ref: posix.relative(`/${root}/${definition.module}`, `/${path}`) }],
      });
      const schema = convert(definition.schema, {
        reference: (id) => link(`${root}/${id}.json`),
        embedded() {
          isEmbeddingUsed = true;
          return link(`${EMBEDDED}/index.json`);
        },
        // In a ytt template, `replicas: #@ count` is null to a YAML reader.
        isAllNullable: true,
        isPartial: root === EMBEDDED,
      });
      write(`${root}/${idOf(definition)}.json`, schema);
    }
    write(`${root}/index.json`, indexOf(definitions.filter(isKind)));
  };
  writeTree(COMPLETE);
  if (isEmbeddingUsed) writeTree(EMBEDDED);
  return files;
}

/** Kinds that it does not know pass, so that one file can mix them with known ones. */
function indexOf(kinds: Kind[]): JsonSchema {
  const apiVersions = [...new Set(kinds.map(({ resource }) => resource.apiVersion))];
  const kindsOf = (apiVersion: string): JsonSchema => {
    const members = kinds.filter(({ resource }) => resource.apiVersion === apiVersion);
    return {
      properties: { kind: suggest(members.map(({ resource }) => resource.kind)) },
      allOf: members.map((kind) => when("kind", kind.resource.kind, { $ref: `${idOf(kind)}.json` })),
    };
  };
  return {
    description: "A Kubernetes object. Its apiVersion and kind pick its schema.",
    type: ["object", "null"],
    required: ["apiVersion", "kind"],
    properties: { apiVersion: suggest(apiVersions), kind: { type: ["string", "null"] } },
    allOf: [
      ...apiVersions.map((apiVersion) => when("apiVersion", apiVersion, kindsOf(apiVersion))),
      when("kind", "List", { properties: { items: { type: ["array", "null"], items: { $ref: "#" } } } }),
    ],
  };
}

/** Editors offer these values, and accept any other. */
function suggest(values: string[]): JsonSchema {
  return { anyOf: [{ enum: values }, { type: ["string", "null"] }] };
}

function when(field: string, value: string, schema: JsonSchema): JsonSchema {
  // biome-ignore lint/suspicious/noThenProperty: JSON Schema's keyword
  return { if: { type: "object", required: [field], properties: { [field]: { const: value } } }, then: schema };
}
