import { DEFAULT_SOURCE } from "../../../schema/index.ts";
import type { Notes } from "../notes.ts";

export const providerNotes: Notes = {
  example: `
terraform {
  required_providers {
    k8s = { source = "${DEFAULT_SOURCE}" }
  }
}

provider "k8s" {
  kubeconfig         = "~/.kube/config"
  kubeconfig_context = "staging"
}`,
  remarks: "Start with the [tutorial](guides/tutorial.md). Without a provider block, the cluster is kubectl's.",
  seeAlso: {
    "guides/installing.md": "Installing",
    "guides/connecting.md": "Connecting",
    "guides/typescript.md": "TypeScript",
    "guides/troubleshooting.md": "Troubleshooting",
    "guides/migrating.md": "Migrating",
    "guides/security.md": "Security",
  },
};
