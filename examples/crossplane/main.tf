# Needs a cluster with Crossplane 2 and function-patch-and-transform.
terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

data "k8s_render" "composition" {
  source  = path.module
  command = ["npx", "--no", "tsx", "composition.ts"]
}

resource "k8s_manifest" "website" {
  content = join("\n---\n", [file("${path.module}/xrd.yaml"), data.k8s_render.composition.content])
}
