import { chartBlock } from "./chart.ts";
import { clusterBlock } from "./cluster.ts";
import { functionSignatures } from "./functions.ts";
import { manifestBlock } from "./manifest.ts";
import { objectBlock, objectsBlock } from "./object.ts";
import { patchBlock } from "./patch.ts";
import { providerBlock } from "./provider.ts";
import { renderBlock } from "./render.ts";

export const DEFAULT_SOURCE = "terraform.local/local/k8s";

/** Everything that the provider offers, for the generators of reference pages and bindings. */
export const catalogue = {
  provider: providerBlock,
  resources: { k8s_manifest: manifestBlock, k8s_chart: chartBlock, k8s_patch: patchBlock },
  dataSources: {
    k8s_object: objectBlock,
    k8s_objects: objectsBlock,
    k8s_cluster: clusterBlock,
    k8s_render: renderBlock,
  },
  ephemeralResources: { k8s_object: objectBlock },
  functions: functionSignatures,
} as const;
