import { type catalogue, DEFAULT_SOURCE } from "../../schema/index.ts";
import { chartNotes } from "./chart-notes.ts";
import { patchNotes } from "./patch-notes.ts";

/** What a reference page says beyond the schema. */
export interface Notes {
  /** HCL that passes `terraform validate` by itself. */
  example: string;
  remarks?: string;
  /** Link texts, by path from docs/. */
  seeAlso: Record<string, string>;
}

type Catalogue = typeof catalogue;
/** An addition to the catalogue does not compile until it has notes. */
type AllNotes = { [Part in keyof Catalogue]: Part extends "provider" ? Notes : Record<keyof Catalogue[Part], Notes> };

const provider: Notes = {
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

const manifest: Notes = {
  example: `
resource "k8s_manifest" "shop" {
  content = <<-YAML
    apiVersion: v1
    kind: Namespace
    metadata:
      name: shop
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      namespace: shop
    data:
      currency: EUR
  YAML

  keep = ["namespace/shop"]
}`,
  remarks: `
## Selectors and fields

A **selector** is \`*\`, \`kind\`, \`kind/name\` or \`kind/namespace/name\`. The kind takes any letter case and an optional
\`.group\`.

A **field** is \`[selector:]path\`:

- \`spec.replicas\`
- \`deployment/web:spec.template.spec.containers[name=main].image\`
- \`spec.template.spec.containers[0].image\`, or \`spec.template.spec.containers.0.image\`
- \`metadata.annotations["a.io/b"]\`
- \`webhooks[*].clientConfig.caBundle\``,
  seeAlso: {
    "guides/plans.md": "Reading a plan, and drift",
    "guides/applying.md": "Order, retries and waiting",
    "guides/deleting.md": "What gets deleted, and when",
    "guides/migrating.md": "Importing objects and moving them from other providers",
    "guides/security.md": "What is masked, and what state holds",
  },
};

const objectData: Notes = {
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
}

data "k8s_object" "legacy" {
  api_version = "v1"
  kind        = "ConfigMap"
  name        = "legacy-settings"
  optional    = true
}

output "has_legacy_settings" {
  value = data.k8s_object.legacy.object != null
}`,
  seeAlso: {
    "ephemeral-resources/object.md": "Reading an object without storing it in state",
    "guides/applying.md": "Order, retries and waiting",
  },
};

const objects: Notes = {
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

const cluster: Notes = {
  example: `
data "k8s_cluster" "this" {}

locals {
  has_prometheus = contains(data.k8s_cluster.this.api_versions, "monitoring.coreos.com/v1/ServiceMonitor")
}

output "cluster" {
  value = "\${data.k8s_cluster.this.host} runs \${data.k8s_cluster.this.version}"
}`,
  seeAlso: { "data-sources/objects.md": "k8s_objects", "guides/connecting.md": "Connecting to a cluster" },
};

const render: Notes = {
  example: `
data "k8s_render" "shop" {
  source = "\${path.module}/overlays/production"
}

resource "k8s_manifest" "shop" {
  content = data.k8s_render.shop.content
}`,
  remarks: `
Without \`command\`, a directory with a kustomization goes through \`kubectl kustomize\`. Any other gives its YAML and JSON
files in name order.`,
  seeAlso: { "guides/render.md": "Rendering manifests", "resources/manifest.md": "k8s_manifest" },
};

const objectEphemeral: Notes = {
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
  seeAlso: {
    "data-sources/object.md": "The data source",
    "guides/security.md": "What is masked, and what state holds",
  },
};

const decode: Notes = {
  example: `
locals {
  objects = provider::k8s::decode(<<-YAML
    { apiVersion: v1, kind: Namespace, metadata: { name: shop } }
    ---
    { apiVersion: v1, kind: ServiceAccount, metadata: { name: web, namespace: shop } }
  YAML
  )
}

output "kinds" {
  value = [for object in local.objects : object.kind] # ["Namespace", "ServiceAccount"]
}`,
  seeAlso: { "functions/encode.md": "encode", "functions/split.md": "split" },
};

const encode: Notes = {
  example: `
resource "k8s_manifest" "teams" {
  content = provider::k8s::encode([
    for team in ["search", "payments"] : {
      apiVersion = "v1"
      kind       = "Namespace"
      metadata   = { name = team }
    }
  ])
}`,
  seeAlso: { "functions/decode.md": "decode", "resources/manifest.md": "k8s_manifest" },
};

const split: Notes = {
  example: `
resource "k8s_manifest" "account" {
  for_each = provider::k8s::split(<<-YAML
    { apiVersion: v1, kind: ServiceAccount, metadata: { name: web } }
    ---
    { apiVersion: v1, kind: ServiceAccount, metadata: { name: worker } }
  YAML
  )

  content = each.value # each.key is "serviceaccount/web" or "serviceaccount/worker"
}`,
  remarks: "Objects are put in order only within one resource, so keep those that depend on each other together.",
  seeAlso: { "guides/applying.md": "Order, retries and waiting", "functions/decode.md": "decode" },
};

export const NOTES: AllNotes = {
  provider,
  resources: { k8s_manifest: manifest, k8s_chart: chartNotes, k8s_patch: patchNotes },
  dataSources: { k8s_object: objectData, k8s_objects: objects, k8s_cluster: cluster, k8s_render: render },
  ephemeralResources: { k8s_object: objectEphemeral },
  functions: { decode, encode, split },
};
