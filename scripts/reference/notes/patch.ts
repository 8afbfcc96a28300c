import { manifestBlock } from "../../../schema/manifest.ts";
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

They are also in the annotation \`patch.terraform-provider-k8s/ID\`, so they survive a kill, and \`create_before_destroy\`.
Masked values and what exceeds 32 KiB are not: such a field then stays patched, with a warning. So does a field of
a killed create that leaves \`content\` before the next run.

## Sharing an object

Patches and the object's owner may set different fields. The plan warns where two of one provider block set the same.`,
  sharesWith: { block: manifestBlock, link: "[`k8s_manifest`](manifest.md)" },
  seeAlso: {
    "guides/security.md": "What is masked, and what state holds",
  },
};
