import { announceAdoption, announceLeft } from "../changeset/announce.ts";
import { droppedFields } from "../changeset/drift.ts";
import type { WriteRequest } from "../changeset/request.ts";
import type { WriteChange } from "../changeset/writes.ts";
import { listSome } from "../diagnostics.ts";
import { type KubeObject, keyOf } from "../kube/object/identity.ts";
import { holdersOf } from "../kube/object/marks.ts";
import type { Operation } from "./operation.ts";

const MOST_FIELDS = 20;

/** Warns of what a write has done that its plan did not say, and of where the object still differs from the content. */
export function warnAfterWrite(
  { context, options, warnings }: Operation,
  change: WriteChange,
  request: WriteRequest,
  stored: KubeObject | undefined,
  wasRecreated: boolean,
): void {
  const { ref, action, reason, observation } = change;
  const previewed = context.run.claimOf(options.owner)?.previewed.get(keyOf(ref));
  if (action === "adopt" && previewed?.action !== action && !observation?.isResumed) {
    const detail =
      "It appeared after the plan. It now has this resource's content, and goes with the last resource that declares it.";
    if (holdersOf(observation?.live).length === 0) announceAdoption(warnings, change, options);
    else warnings.add(ref, "has another owner, and was taken over", detail);
  }
  if (action === "leave" && previewed?.action !== action) announceLeft(warnings, change, options);
  if (action === "recreate" && previewed?.action !== action) {
    warnings.add(
      ref,
      "was deleted and created again",
      "It could not be updated in place.",
      observation?.immutable ?? reason,
    );
  }
  if (wasRecreated) {
    const detail =
      "That happened just before it was written. It counts as adopted, so a destroy releases it unless you import it.";
    warnings.add(ref, "was recreated outside Terraform", detail);
  }
  const retained = request.merge?.retained ?? [];
  if (retained.length > 0) {
    const detail = "They have left the content, but server-side apply leaves a field that another manager holds.";
    warnings.add(ref, "keeps fields that are no longer declared", detail, listSome(retained, MOST_FIELDS));
  }
  const dropped = stored && request.write ? droppedFields(change, stored, options) : [];
  if (dropped.length > 0) {
    const detail = "The server accepted the object without them. A feature gate may be off, or a webhook removed them.";
    warnings.add(ref, "lacks fields that the content declares", detail, listSome(dropped, MOST_FIELDS));
  }
}
