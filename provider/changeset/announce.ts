import { type Diagnostic, listSome } from "../diagnostics.ts";
import { isImported } from "../inventory/entry.ts";
import { differingPaths } from "../manifest/compare.ts";
import { marksOf } from "../manifest/marks.ts";
import { ObjectWarnings } from "../manifest/warnings.ts";
import type { Changeset } from "./changeset.ts";
import { contentsOf } from "./consent.ts";
import { withLiveValues } from "./drift.ts";
import type { ApplyOptions } from "./options.ts";
import type { RemovalChange } from "./removals.ts";
import { decideRestarts } from "./restarts.ts";
import type { WriteChange } from "./writes.ts";

/** The warnings with which a plan says what `manifests` cannot show. */
export function announce({ writes, removals }: Changeset, options: ApplyOptions): Diagnostic[] {
  const warnings = new ObjectWarnings();
  for (const change of removals) announceRemoval(warnings, change);
  for (const change of writes) announceWrite(warnings, change, options);
  for (const { workload, reason } of decideRestarts(writes, options)) {
    warnings.add(workload.ref, "will be restarted", "restart_on_config_change replaces its pods.", reason);
  }
  return warnings.diagnostics();
}

function announceRemoval(warnings: ObjectWarnings, { ref, action, reason, exists }: RemovalChange): void {
  const contents = contentsOf(ref);
  if (exists && action !== "delete") {
    const detail = "It stays in the cluster, and this resource stops managing it.";
    warnings.add(ref, "will be released, not deleted", detail, reason);
  } else if (exists && contents) {
    warnings.add(ref, "will be deleted with its contents", "List it in keep to leave it in the cluster.", contents);
  }
}

function announceWrite(warnings: ObjectWarnings, change: WriteChange, options: ApplyOptions): void {
  const { ref, action, reason, entry, observation: { live, immutable } = {} } = change;
  if (!live || action === "create") return;
  if (action === "recreate") {
    warnings.add(ref, "will be deleted and created again", "It cannot be updated in place.", immutable ?? reason);
  } else if (action === "adopt" && marksOf(live).owner === undefined) {
    const detail = "It is changed to match the content. On destroy it is released, not deleted, unless you import it.";
    warnings.add(ref, "already exists and will be adopted", detail);
  } else if (action === "adopt") {
    const detail =
      "Another resource owns it, or the one that this replaces. After this apply, only this one deletes it.";
    warnings.add(ref, "has another owner and will be taken over", detail);
  }
  // An imported object shows only its identity, so its first plan cannot tell changed fields from the rest.
  const paths = entry && isImported(entry) ? differingPaths(change.object, withLiveValues(change, live, options)) : [];
  const detail = "The plan shows imported objects in full for the first time. These are the fields that differ.";
  if (paths.length > 0) warnings.add(ref, "differs from the content", detail, listSome(paths, 10));
}
