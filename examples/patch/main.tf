terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}

variable "namespace" {
  description = "Where the cluster keeps its add-ons."
  default     = "kube-system"
}

# Two fields of add-ons that the cluster's vendor owns. Destroy puts both back.
resource "k8s_patch" "add_ons" {
  namespace = var.namespace
  content   = <<-YAML
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: coredns
    data:
      Corefile: |
        .:53 {
            errors
            health
            ready
            kubernetes cluster.local in-addr.arpa ip6.arpa
            forward . /etc/resolv.conf
            cache 300
            reload
        }
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: aws-node
    spec:
      template:
        spec:
          containers:
            - name: aws-node
              env:
                - name: ENABLE_PREFIX_DELEGATION
                  value: "true"
  YAML
}
