terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

variable "kubeconfigs" {
  description = "The path of each cluster's kubeconfig."
  type        = object({ east = string, west = string })
}

provider "k8s" {
  alias      = "east"
  kubeconfig = var.kubeconfigs.east
}

provider "k8s" {
  alias      = "west"
  kubeconfig = var.kubeconfigs.west
}

resource "k8s_manifest" "east" {
  provider = k8s.east
  content  = templatefile("${path.module}/shop.yaml.tftpl", { region = "east" })
  app      = "shop"
}

# West changes only once east is ready.
resource "k8s_manifest" "west" {
  provider   = k8s.west
  content    = templatefile("${path.module}/shop.yaml.tftpl", { region = "west" })
  app        = "shop"
  depends_on = [k8s_manifest.east]
}
