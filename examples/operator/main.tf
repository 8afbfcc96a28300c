terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

variable "wait" {
  description = "Wait for the operator to roll out. Set it to false on a cluster without nodes."
  type        = bool
  default     = true
}

# The custom resource comes first here, and is applied last. On destroy it goes while the operator still runs.
resource "k8s_manifest" "backups" {
  content = join("---\n", [file("${path.module}/backups.yaml"), file("${path.module}/operator.yaml")])
  app     = "backups"
  wait    = var.wait
}
