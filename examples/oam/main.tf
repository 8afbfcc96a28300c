terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

# Needs an OAM runtime, such as KubeVela, in the cluster.
resource "k8s_manifest" "shop" {
  content = file("${path.module}/application.yaml")

  # An Application reports its phase in a field, not in a Ready condition.
  wait_for = { application = "jsonpath={.status.status}=running" }
}
