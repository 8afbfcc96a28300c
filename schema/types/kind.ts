import { OBJECT_META } from "./metadata.ts";
import { checkName, identifierOf, idOf, type Kind, type OpenApiSchema } from "./model.ts";

/** A kind whose `apiVersion` and `kind` are constants, which is what tells it from the others. */
export function defineKind(group: string, version: string, kind: string, schema: OpenApiSchema): Kind {
  const module = `${group === "" ? "core" : checkName("group", group)}/${checkName("version", version)}`;
  const apiVersion = group === "" ? version : module;
  const { apiVersion: _version, kind: _kind, metadata: _metadata, ...fields } = schema.properties ?? {};
  return {
    module,
    name: identifierOf(checkName("kind", kind)),
    resource: { apiVersion, kind },
    schema: {
      ...schema,
      type: "object",
      "x-kubernetes-embedded-resource": false,
      // Authors do not write status, even where the schema requires it.
      required: [
        "apiVersion",
        "kind",
        "metadata",
        ...(Array.isArray(schema.required) ? schema.required : []).filter((name) => name !== "status"),
      ],
      properties: {
        apiVersion: { type: "string", enum: [apiVersion] },
        kind: { type: "string", enum: [kind] },
        metadata: { $ref: idOf(OBJECT_META) },
        ...fields,
      },
    },
  };
}
