terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

data "k8s_render" "web" {
  source  = path.module
  command = ["cue", "export", "web.cue", "json:", "-", "--path", "values:", "--expression", "objects"]
  values  = { name = "web", greeting = "Hello from CUE" }
}

resource "k8s_manifest" "web" {
  content = data.k8s_render.web.content
}
