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
  remarks: `
With an empty block, the provider reads the \`KUBE_*\` variables of HashiCorp's provider, such as \`KUBE_CONFIG_PATH\`
and \`KUBE_CTX\`. Those two also combine with \`config_context\` and \`config_path\`. After them, kubectl's own rules apply.
An unknown or empty setting never falls back to another cluster.`,
  seeAlso: {
    "guides/installing.md": "Installing",
    "guides/connecting.md": "Connecting to a cluster",
    "guides/types.md": "Types for Kubernetes kinds",
    "guides/cdktf.md": "CDKTF",
    "guides/troubleshooting.md": "Troubleshooting",
    "guides/migrating.md": "Migrating from other providers",
    "guides/security.md": "Security",
  },
};
