import type { Notes } from "../notes.ts";

export const manifestNotes: Notes = {
  example: `
resource "k8s_manifest" "shop" {
  content = file("\${path.module}/app.yaml")
  keep    = ["service/web"]
}`,
  remarks: `
## Selectors and fields

A **selector** is \`*\`, \`kind\`, \`kind/name\` or \`kind/namespace/name\`. The kind is written in full, in any letter case, with an optional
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
    "guides/plans.md": "Plans and drift",
    "guides/applying.md": "Applying",
    "guides/rollouts.md": "Rollouts",
    "guides/customising.md": "Customising",
    "guides/deleting.md": "Deleting",
    "guides/migrating.md": "Importing",
  },
};
