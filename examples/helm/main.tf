terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

data "k8s_render" "web" {
  source  = "${path.module}/chart"
  command = ["helm", "template", "web", ".", "--include-crds", "--skip-tests", "--values", "-"]
  values  = { greeting = "Hello from Helm" }
}

resource "k8s_manifest" "web" {
  content = data.k8s_render.web.content
}
