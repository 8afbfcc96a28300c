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
  remarks: `
It needs Helm 4, or 3.14 or later, on PATH or in the provider's \`helm_path\`. The import id is \`NAMESPACE/NAME\`, of a
Helm release, and \`moved\` works from \`helm_release\`.`,
  seeAlso: {
    "guides/charts.md": "Helm charts",
    "resources/manifest.md": "Selectors and fields",
    "guides/migrating.md#from-helm": "Migrating from Helm",
  },
};
