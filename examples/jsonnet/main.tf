terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

data "k8s_render" "web" {
  source  = path.module
  command = ["jsonnet", "--tla-code-file", "values=/dev/stdin", "web.jsonnet"]
  values  = { name = "web", greeting = "Hello from Jsonnet", port = 8080 }
}

resource "k8s_manifest" "web" {
  content = data.k8s_render.web.content
}
