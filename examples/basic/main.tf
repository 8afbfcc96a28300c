terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

variable "wait" {
  description = "Wait for the Deployment to roll out. Set it to false on a cluster without nodes."
  type        = bool
  default     = true
}

# With no provider block, the cluster is the one that kubectl would use.
resource "k8s_manifest" "hello" {
  content = file("${path.module}/hello.yaml")
  wait    = var.wait
}
