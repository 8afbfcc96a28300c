import type { Block, Values } from "./block.ts";
import { clusterAttribute } from "./provider.ts";

const typeAttributes = {
  api_version: { type: "string", use: "required", description: "Such as `v1` or `apps/v1`." },
  kind: { type: "string", use: "required", description: "Such as `Service`." },
} as const;

export const objectBlock = {
  description: "One live object, read from the cluster.",
  attributes: {
    ...typeAttributes,
    name: { type: "string", use: "required", description: "The object's name." },
    namespace: { type: "string", description: "Default: the context's." },
    cluster: clusterAttribute,
    optional: {
      type: "bool",
      description: "A missing object or kind gives a null `object` at once, not an error or a wait.",
    },
    wait_for: {
      type: "string",
      description: "What `kubectl wait --for` takes. With it, an object that does not exist yet is waited for too.",
    },
    timeout: { type: "string", description: 'How long to wait. Default: `"10m"`.' },
    object: {
      type: "dynamic",
      use: "computed",
      description: "The object, without managed fields, the last-applied annotation and a Secret's data.",
    },
    uid: { type: "string", use: "computed", description: "The object's uid." },
    secret_data: {
      type: ["map", "string"],
      use: "computed",
      sensitive: true,
      description: "A Secret's values, decoded. Values that are not UTF-8 text are left out, with a warning.",
    },
  },
} as const satisfies Block;

export const objectsBlock = {
  description: "The live objects of one kind.",
  attributes: {
    ...typeAttributes,
    namespace: { type: "string", description: "Default: the context's." },
    all_namespaces: { type: "bool", description: "Read every namespace." },
    label_selector: { type: "string", description: 'As kubectl\'s, such as `"app=web,tier in (a, b)"`.' },
    field_selector: { type: "string", description: 'As kubectl\'s, such as `"status.phase=Running"`.' },
    cluster: clusterAttribute,
    objects: {
      type: "dynamic",
      use: "computed",
      description:
        "The objects, sorted by namespace and name, without managed fields, the last-applied annotation and a Secret's data.",
    },
  },
} as const satisfies Block;

export type ObjectsValues = Values<typeof objectsBlock>;
export type ObjectValues = Values<typeof objectBlock>;
