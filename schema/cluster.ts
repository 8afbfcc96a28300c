import type { Block, Values } from "./block.ts";
import { clusterAttribute } from "./provider.ts";

export const clusterBlock = {
  description: "A cluster's address, its version and the APIs that it serves.",
  attributes: {
    cluster: clusterAttribute,
    version: { type: "string", use: "computed", description: "The API server's version, such as `v1.34.3`." },
    api_versions: {
      type: ["list", "string"],
      use: "computed",
      description: "As Helm's `.Capabilities.APIVersions`, sorted: both `apps/v1` and `apps/v1/Deployment`.",
    },
    host: { type: "string", use: "computed", description: "The API server's address." },
  },
} as const satisfies Block;

export type ClusterValues = Values<typeof clusterBlock>;
