import { text, textMap } from "./metadata.ts";
import type { OpenApiSchema } from "./model.ts";

type Fields = Record<string, OpenApiSchema>;

const record = (description: string, required: string[], optional: string[] = []): OpenApiSchema => ({
  type: "object",
  description,
  required,
  properties: Object.fromEntries([...required, ...optional].map((name) => [name, { type: "string" }])),
});

const selector = (description: string): OpenApiSchema => ({
  type: "object",
  description,
  required: ["matchLabels"],
  properties: { matchLabels: textMap("Labels that it must have.") },
});

const SELECTION: Fields = {
  compositionRef: record("The Composition to use.", ["name"]),
  compositionSelector: selector("Picks the Composition by its labels."),
  compositionRevisionRef: record("The revision of the Composition to use.", ["name"]),
  compositionRevisionSelector: selector("Picks the revision by its labels."),
  compositionUpdatePolicy: { ...text("Whether to follow new revisions."), enum: ["Automatic", "Manual"] },
};

const COMPOSITE: Fields = {
  ...SELECTION,
  resourceRefs: { type: "array", items: record("A composed resource.", ["apiVersion", "kind"], ["name", "namespace"]) },
};

const publishConnectionDetailsTo: OpenApiSchema = {
  type: "object",
  description: "An external store for connection details. Crossplane 1 only.",
};

/** What Crossplane adds to the `spec` that an XRD declares, by the sort of resource. */
const ADDED_TO_SPEC = {
  composite: {
    crossplane: { type: "object", description: "How Crossplane composes this resource.", properties: COMPOSITE },
  },
  legacyComposite: {
    ...COMPOSITE,
    claimRef: record("The claim that is bound to this resource.", ["apiVersion", "kind", "namespace", "name"]),
    writeConnectionSecretToRef: record("The Secret for connection details.", ["name", "namespace"]),
    publishConnectionDetailsTo,
  },
  claim: {
    ...SELECTION,
    compositeDeletePolicy: { ...text("How the composite resource is deleted."), enum: ["Background", "Foreground"] },
    resourceRef: record("The composite resource that is bound to this claim.", ["apiVersion", "kind", "name"]),
    writeConnectionSecretToRef: record("The Secret for connection details.", ["name"]),
    publishConnectionDetailsTo,
  },
} satisfies Record<string, Fields>;

const ADDED_TO_STATUS: Fields = {
  conditions: { type: "array", items: { type: "object" } },
  connectionDetails: { type: "object" },
};

/** The schema of the CRD that Crossplane derives from an XRD. */
export function withCrossplaneFields(schema: OpenApiSchema, sort: keyof typeof ADDED_TO_SPEC): OpenApiSchema {
  const extend = (name: string, added: Fields): OpenApiSchema => {
    const declared = schema.properties?.[name];
    return { ...declared, type: "object", properties: { ...declared?.properties, ...added } };
  };
  return {
    description: schema.description,
    required: ["spec"],
    properties: { spec: extend("spec", ADDED_TO_SPEC[sort]), status: extend("status", ADDED_TO_STATUS) },
  };
}
