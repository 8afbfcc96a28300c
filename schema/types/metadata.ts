import type { Definition, OpenApiSchema } from "./model.ts";

export const text = (description: string): OpenApiSchema => ({ type: "string", description });

export const textMap = (description: string): OpenApiSchema => ({
  type: "object",
  description,
  additionalProperties: { type: "string" },
});

const SERVER_SET = "Set by the server.";

/** A CRD leaves `metadata` undescribed. A cluster's own definition replaces this one. */
export const OBJECT_META: Definition = {
  module: "meta/v1",
  name: "ObjectMeta",
  schema: {
    type: "object",
    description: "The metadata that every Kubernetes object has.",
    properties: {
      name: text("Unique among objects of this kind in the namespace."),
      generateName: text("A prefix from which the server makes a name. `kubectl apply` needs `name` instead."),
      namespace: text("Empty for cluster-scoped objects."),
      labels: textMap("Keys and values that selectors match."),
      annotations: textMap("Keys and values for tools and people."),
      finalizers: {
        type: "array",
        description: "The object is removed only once this list is empty.",
        items: { type: "string" },
      },
      ownerReferences: {
        type: "array",
        description: "The object is garbage-collected when all of these are gone.",
        items: {
          type: "object",
          required: ["apiVersion", "kind", "name", "uid"],
          properties: {
            apiVersion: { type: "string" },
            kind: { type: "string" },
            name: { type: "string" },
            uid: { type: "string" },
            controller: { type: "boolean" },
            blockOwnerDeletion: { type: "boolean" },
          },
        },
      },
      uid: text(SERVER_SET),
      resourceVersion: text(SERVER_SET),
      selfLink: text(SERVER_SET),
      generation: { type: "integer", description: SERVER_SET },
      creationTimestamp: { ...text(SERVER_SET), nullable: true },
      deletionTimestamp: text(SERVER_SET),
      deletionGracePeriodSeconds: { type: "integer", description: SERVER_SET },
      managedFields: { type: "array", description: SERVER_SET, items: { type: "object" } },
    },
  },
};
