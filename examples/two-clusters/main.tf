terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

variable "kubeconfigs" {
  description = "The path of each cluster's kubeconfig, by the cluster's name."
  type        = map(string)
}

variable "retired" {
  description = "Clusters to uninstall from. Remove one from kubeconfigs only after that is applied."
  type        = set(string)
  default     = []
}

provider "k8s" {
  clusters = { for name, path in var.kubeconfigs : name => { kubeconfig = path } }
}

resource "k8s_manifest" "shop" {
  for_each = setsubtract(keys(var.kubeconfigs), var.retired)
  cluster  = each.key
  content  = templatefile("${path.module}/shop.yaml.tftpl", { region = each.key })
  app      = "shop"
}
