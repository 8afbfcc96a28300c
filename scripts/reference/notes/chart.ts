import { manifestBlock } from "../../../schema/manifest.ts";
import type { Notes } from "../notes.ts";

export const chartNotes: Notes = {
  example: `
resource "k8s_chart" "monitoring" {
  name             = "monitoring"
  namespace        = "monitoring"
  create_namespace = true

  repository = "oci://registry.example.com/charts"
  chart      = "kube-prometheus-stack"
  version    = "80.0.0"

  values = [yamlencode({ alertmanager = { enabled = false } })]
  set    = [{ name = "grafana.replicas", value = "2" }]
}`,
  sharesWith: { block: manifestBlock, link: "[`k8s_manifest`](manifest.md)" },
  seeAlso: {
    "guides/charts.md": "Helm charts",
    "guides/migrating.md#from-helm": "Migrating from Helm",
  },
};
