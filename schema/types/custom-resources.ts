import { withCrossplaneFields } from "./crossplane.ts";
import { defineKind } from "./kind.ts";
import { checkName, InvalidDefinition, type Kind, type OpenApiSchema, type Resource } from "./model.ts";

/** What CRDs and XRDs have in common. */
interface DefinitionSpec {
  group?: string;
  scope?: string;
  names?: { kind?: string };
  claimNames?: { kind?: string };
  versions?: { name?: string; served?: boolean; schema?: { openAPIV3Schema?: OpenApiSchema } }[];
}

type Declared = [kind: string | undefined, schema: OpenApiSchema][];

const ANYTHING: OpenApiSchema = { "x-kubernetes-preserve-unknown-fields": true };

/** The kinds that a CRD or a Crossplane XRD defines, one for each served version. Other objects define none. */
export function kindsDefinedBy(object: Resource & { spec?: unknown }): Kind[] {
  const { apiVersion, kind } = object;
  const isXrd = kind === "CompositeResourceDefinition" && apiVersion.startsWith("apiextensions.crossplane.io/");
  if (!isXrd && kind !== "CustomResourceDefinition") return [];
  if (!isXrd && apiVersion !== "apiextensions.k8s.io/v1") {
    throw new InvalidDefinition(`Its apiVersion is ${apiVersion}. Expected apiextensions.k8s.io/v1.`);
  }
  const spec = (object.spec ?? {}) as DefinitionSpec;
  if (!Array.isArray(spec.versions) || spec.versions.length === 0) {
    throw new InvalidDefinition("It has no list in spec.versions.");
  }
  const group = checkName("group", spec.group);
  return spec.versions.flatMap((version) => {
    if (version?.served === false) return [];
    const schema = version?.schema?.openAPIV3Schema ?? ANYTHING;
    const declared: Declared = isXrd ? declaredByXrd(apiVersion, spec, schema) : [[spec.names?.kind, schema]];
    return declared.map(([name, full]) => defineKind(group, version?.name ?? "", name ?? "", full));
  });
}

function declaredByXrd(apiVersion: string, spec: DefinitionSpec, schema: OpenApiSchema): Declared {
  const scope = spec.scope ?? (apiVersion.endsWith("/v1") ? "LegacyCluster" : "Namespaced");
  if (scope !== "LegacyCluster") return [[spec.names?.kind, withCrossplaneFields(schema, "composite")]];
  const claims: Declared = spec.claimNames ? [[spec.claimNames.kind, withCrossplaneFields(schema, "claim")]] : [];
  return [[spec.names?.kind, withCrossplaneFields(schema, "legacyComposite")], ...claims];
}
