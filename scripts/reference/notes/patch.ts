import type { Notes } from "../notes.ts";

export const patchNotes: Notes = {
  example: `
resource "k8s_patch" "pull_secret" {
  content = <<-YAML
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: default
    imagePullSecrets:
      - name: registry
    automountServiceAccountToken: false
  YAML
}`,
  remarks: `
A patch waits for its object, never creates or deletes it, and leaves its owner and its last-applied annotation alone.
The first plan warns with the live values that will be replaced. Drift in the patched fields shows, and is repaired.

## Writing a patch

Documents merge as in \`kubectl patch\`: strategically for built-in kinds, and as a JSON merge patch for custom resources.

| To | Write |
|---|---|
| Remove a key | \`key: null\` |
| Change one container, variable, volume or port | A list with that item: its \`name\`, or other merge key, and the fields |
| Remove such an item | \`- { name: DEBUG, $patch: delete }\` |
| Change any other list, or one in a custom resource | The whole list |

Where \`kubectl patch\` falls short, a patch is repaired as a manifest is:

- A port is its number and its protocol, which is TCP unless stated.
- A new item goes last. To put it before another, list that one after it.
- A field removes those that it excludes, as \`value\` does \`valueFrom\`, and a port replaces one of the same name.

A string is one field, so a patch of a Corefile or of \`mapRoles\` holds all of its text.

## Restoring

| Since the patch | On destroy, or when the field leaves \`content\` |
|---|---|
| Nothing has changed, or drift was repaired | The earlier value returns. What the patch added goes, with its defaults |
| Someone has changed the field, or a list item that the patch added | It stays, with a warning |
| The object was recreated | The next apply patches it again, and the new object's values are the ones to restore |
| The object is gone | Nothing |

To let go without restoring, apply \`restore = false\` first. The earlier values are in state, a Secret's included.

They are also in the annotation \`patch.terraform-provider-k8s/ID\`, which is written with the patch and goes with it. So
they survive a run that is killed, and a replacement with \`create_before_destroy\`. Masked values are never in the
annotation, nor is what exceeds 32 KiB. In those two cases such a field stays patched, and a warning names it.

## Sharing an object

Several patches may set different fields of one object, and a patch may set fields that the object's \`k8s_manifest\` or
\`k8s_chart\` does not declare. The plan warns of a field that two patches of one provider block set, or that the owner
declares.`,
  seeAlso: {
    "resources/manifest.md": "k8s_manifest, and the syntax of fields",
    "guides/security.md": "What is masked, and what state holds",
  },
};
