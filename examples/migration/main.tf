terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

variable "namespace" {
  type    = string
  default = "default"
}

variable "release" {
  description = "The image tag. The Deployment gets a new one only after the migration has succeeded with it."
  type        = string
  default     = "1.27"
}

resource "k8s_manifest" "shop" {
  content   = templatefile("${path.module}/shop.yaml.tftpl", { namespace = var.namespace, release = var.release })
  namespace = var.namespace

  fail_after               = "2m"
  rollback                 = true
  restart_on_config_change = true
}
