terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

variable "image" {
  type    = string
  default = "nginx:1.27"
}

# Stands for a cloud role, whose id is unknown until apply.
resource "terraform_data" "role" {}

resource "k8s_manifest" "gateway" {
  content = file("${path.module}/upstream.yaml")
  exclude = ["configmap/sample-routes"]

  overrides = {
    "deployment/gateway:spec.replicas"                                     = 2
    "deployment/gateway:spec.template.spec.containers[name=gateway].image" = var.image
    "serviceaccount/gateway:metadata.annotations[\"example.com/role\"]"    = terraform_data.role.id
  }

  # For a load balancer: "service/gateway:status.loadBalancer.ingress[0].hostname"
  export = { address = "service/gateway:spec.clusterIP" }
}

# Stands for a DNS record. A new image leaves it alone.
resource "terraform_data" "record" {
  input = k8s_manifest.gateway.exported.address
}

output "record" {
  value = terraform_data.record.output
}
