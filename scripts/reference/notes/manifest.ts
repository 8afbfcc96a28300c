import type { Notes } from "../notes.ts";

export const manifestNotes: Notes = {
  example: `
resource "k8s_manifest" "shop" {
  content = <<-YAML
    apiVersion: v1
    kind: Namespace
    metadata:
      name: shop
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      namespace: shop
    data:
      currency: EUR
  YAML

  keep = ["namespace/shop"]
}`,
  remarks: `
## Selectors and fields

A **selector** is \`*\`, \`kind\`, \`kind/name\` or \`kind/namespace/name\`. The kind takes any letter case and an optional
\`.group\`, and any part may be \`*\`. In every argument, a selector that names a namespace selects nothing cluster-scoped.

A plan must know that without the cluster. It cannot for a document whose namespace is left to the context, or for a custom
resource that names no namespace and whose CRD is not in the content. If a wildcard would reach such a document, \`exclude\`,
\`overrides\`, \`ignore_fields\` and \`nonsensitive_fields\` fail the plan, and \`sensitive_fields\` masks.

A **field** is \`[selector:]path\`:

- \`spec.replicas\`
- \`deployment/web:spec.template.spec.containers[name=main].image\`
- \`spec.template.spec.containers[0].image\`, or \`spec.template.spec.containers.0.image\`
- \`metadata.annotations["a.io/b"]\`
- \`webhooks[*].clientConfig.caBundle\``,
  seeAlso: {
    "guides/plans.md": "Reading a plan, and drift",
    "guides/applying.md": "Order, retries and waiting",
    "guides/deleting.md": "What gets deleted, and when",
    "guides/migrating.md": "Importing objects and moving them from other providers",
    "guides/security.md": "What is masked, and what state holds",
  },
};
