import { convert } from "./convert.ts";
import { jsonSchemasOf } from "./json-schemas.ts";
import { OBJECT_META } from "./metadata.ts";
import { type Definition, type Files, InvalidDefinition, idOf } from "./model.ts";
import { typeScriptOf } from "./typescript.ts";

/** TypeScript types and JSON Schemas. Of two definitions with one name, the later wins. */
export async function generateTypes(definitions: Definition[]): Promise<Files> {
  const byId = new Map([OBJECT_META, ...definitions].map((definition) => [idOf(definition), definition]));
  const sorted = [...byId].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, definition]) => definition);
  return new Map([...(await typeScriptOf(sorted)), ...jsonSchemasOf(sorted)]);
}

/** Throws an InvalidDefinition unless types can be made from a definition that a user wrote. */
export function checkDefinition({ schema }: Definition): void {
  convert(schema, {
    reference(id) {
      if (id === idOf(OBJECT_META)) return {};
      throw new InvalidDefinition("Its schema uses $ref, which Kubernetes does not allow in a CRD.");
    },
    embedded: () => ({}),
    isAllNullable: false,
    isPartial: false,
  });
}
