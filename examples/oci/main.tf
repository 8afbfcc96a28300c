terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

# Publish the artifact first: cd artifact && oras push REGISTRY/web:1.0.0 render.mjs defaults.json
variable "artifact" {
  description = "Such as oci://registry.example.com/web:1.0.0. A digest pins the script that runs."
  type        = string
}

data "k8s_render" "web" {
  source  = var.artifact
  command = ["node", "render.mjs"]
  values  = { greeting = "Hello from an artifact" }
}

output "digest" {
  value = data.k8s_render.web.digest
}

resource "k8s_manifest" "web" {
  content = data.k8s_render.web.content
}
