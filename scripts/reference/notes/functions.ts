import type { Notes } from "../notes.ts";

export const decodeNotes: Notes = {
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

export const encodeNotes: Notes = {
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

export const splitNotes: Notes = {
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
  seeAlso: { "guides/applying.md#order": "Order", "functions/decode.md": "decode" },
};
