import type { Block, Values } from "./block.ts";

export const renderBlock = {
  description: "Manifests from a file, a directory, a kustomization, an OCI artifact or any command.",
  attributes: {
    source: { type: "string", description: "A file, a directory or an `oci://` reference." },
    command: {
      type: ["list", "string"],
      description: "A program and its arguments. It runs in the source, reads `values` and prints manifests.",
    },
    values: { type: "dynamic", description: "Given to `command` as JSON on standard input." },
    content: { type: "string", use: "computed", sensitive: true, description: "The manifests, for `k8s_manifest`." },
    digest: { type: "string", use: "computed", description: "The digest of the OCI artifact that was used." },
  },
} as const satisfies Block;

export type RenderValues = Values<typeof renderBlock>;
