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
  description = "The image tag. A new one runs the migration again, then rolls the Deployment."
  type        = string
  default     = "1.27"
}

resource "k8s_manifest" "shop" {
  content   = templatefile("${path.module}/shop.yaml.tftpl", { namespace = var.namespace, release = var.release })
  namespace = var.namespace

  # The autoscaler owns the count once the Deployment exists.
  ignore_fields = ["deployment/web:spec.replicas"]
}
