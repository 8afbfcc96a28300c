import type { Block, Values } from "./block.ts";

export const objectBlock = {
  description: "One live object, read from the cluster.",
  attributes: {
    api_version: { type: "string", use: "required", description: "Such as `v1` or `apps/v1`." },
    kind: { type: "string", use: "required", description: "Such as `Service`." },
    name: { type: "string", use: "required", description: "The object's name." },
    namespace: { type: "string", description: "Default: the context's." },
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

export type ObjectValues = Values<typeof objectBlock>;
