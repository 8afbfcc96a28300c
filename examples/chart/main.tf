terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

variable "namespace" {
  default = "shop"
}

variable "tag" {
  default = "1.28"
}

resource "k8s_chart" "shop" {
  name             = "shop"
  namespace        = var.namespace
  create_namespace = true

  chart  = "${path.module}/shop"
  values = [yamlencode({ tag = var.tag })]
}

output "notes" {
  value     = k8s_chart.shop.notes
  sensitive = true
}
