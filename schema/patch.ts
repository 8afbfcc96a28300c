import type { Block, Values } from "./block.ts";
import { manifestBlock } from "./manifest.ts";
import { clusterAttribute } from "./provider.ts";

export const PATCH_STATE_VERSION = 1;

const { sensitive_fields, sensitive_values, changes } = manifestBlock.attributes;

export const patchBlock = {
  description: "Some fields of objects that others own. Destroy puts the earlier values back.",
  attributes: {
    content: {
      type: "string",
      use: "required",
      sensitive: true,
      description: "Partial YAML or JSON documents: an identity and the fields to set. `null` removes a field.",
    },
    restore: {
      type: "bool",
      use: "defaulted",
      description:
        "A field that leaves `content`, and every field on destroy, gets its earlier value back, unless someone has changed it since. Default: `true`.",
    },
    namespace: {
      type: "string",
      description: "For namespaced objects that name none. Default: the context's, at the time of the first patch.",
    },
    wait: { type: "bool", use: "defaulted", description: "Wait until patched objects are ready. Default: `true`." },
    sensitive_fields,
    sensitive_values,
    cluster: clusterAttribute,
    id: { type: "string", use: "computed", description: "Random." },
    changes,
    manifests: {
      type: ["map", "string"],
      use: "computed",
      sensitive: true,
      description:
        "Each document as masked JSON, by `kind[.group]/[namespace/]name`. It is sensitive so that a plan folds it.",
    },
    restore_data: {
      type: "string",
      use: "computed",
      sensitive: true,
      description: "The provider's own record of the earlier values. Its format may change.",
    },
  },
  blocks: {
    timeouts: {
      description: manifestBlock.blocks.timeouts.description,
      attributes: {
        create: { type: "string", description: "Limit for waiting for the objects, patching and readiness." },
        update: { type: "string", description: "The same, for an update." },
        delete: { type: "string", description: "Limit for restoring." },
      },
    },
  },
} as const satisfies Block;

export type PatchValues = Values<typeof patchBlock>;
