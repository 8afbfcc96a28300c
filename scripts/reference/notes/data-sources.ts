import { objectBlock } from "../../../schema/object.ts";
import type { Notes } from "../notes.ts";

export const objectNotes: Notes = {
  example: `
data "k8s_object" "ingress" {
  api_version = "v1"
  kind        = "Service"
  namespace   = "ingress-nginx"
  name        = "ingress-nginx-controller"
  wait_for    = "jsonpath={.status.loadBalancer.ingress}"
}

output "address" {
  value = data.k8s_object.ingress.object.status.loadBalancer.ingress[0]
}`,
  seeAlso: {
    "ephemeral-resources/object.md": "Reading an object without storing it in state",
    "guides/rollouts.md#waiting": "Waiting",
  },
};

export const ephemeralObjectNotes: Notes = {
  example: `
ephemeral "k8s_object" "database" {
  api_version = "v1"
  kind        = "Secret"
  namespace   = "postgres"
  name        = "credentials"
}

resource "k8s_manifest" "copy" {
  content_wo = yamlencode({
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "database", namespace = "shop" }
    stringData = ephemeral.k8s_object.database.secret_data
  })
  content_wo_version = "1"
}`,
  remarks: `
Nothing that it reads is stored in a plan or in state. Ephemeral resources need Terraform 1.10 or OpenTofu 1.11.
\`content_wo\` needs 1.11 of either.`,
  sharesWith: { block: objectBlock, link: "[the data source](../data-sources/object.md)" },
  seeAlso: {
    "guides/security.md": "What is masked, and what state holds",
  },
};

export const objectsNotes: Notes = {
  example: `
data "k8s_objects" "teams" {
  api_version    = "v1"
  kind           = "Namespace"
  label_selector = "team"
}

output "teams" {
  value = { for namespace in data.k8s_objects.teams.objects : namespace.metadata.name => namespace.metadata.labels.team }
}`,
  remarks: `
No match gives an empty list. A kind that the cluster does not serve is an error; \`k8s_cluster\` tells whether it does.
Every object is stored in state, so narrow large collections with a selector.`,
  seeAlso: {
    "data-sources/object.md": "Reading one object, or a Secret's values",
    "data-sources/cluster.md": "k8s_cluster",
  },
};

export const clusterNotes: Notes = {
  example: `
data "k8s_cluster" "this" {}

locals {
  has_prometheus = contains(data.k8s_cluster.this.api_versions, "monitoring.coreos.com/v1/ServiceMonitor")
}`,
  seeAlso: { "data-sources/objects.md": "k8s_objects", "guides/connecting.md": "Connecting to a cluster" },
};

export const renderNotes: Notes = {
  example: `
data "k8s_render" "shop" {
  source = "\${path.module}/overlays/production"
}

resource "k8s_manifest" "shop" {
  content = data.k8s_render.shop.content
}`,
  seeAlso: { "guides/render.md": "Rendering manifests", "resources/manifest.md": "k8s_manifest" },
};
