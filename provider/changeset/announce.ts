import { type Diagnostic, warning } from "../diagnostics.ts";
import { isImported, unfinishedWorkOf } from "../inventory/entry.ts";
import { withDrift } from "../kube/fields/compare.ts";
import { fieldChanges } from "../kube/fields/field-changes.ts";
import type { Merge } from "../kube/merge/merge.ts";
import { formatRef, groupKindOf, type KubeObject, type Ref, refOf } from "../kube/object/identity.ts";
import { at, equal, type Json, listAt, stringify } from "../kube/object/json.ts";
import { CRD, isKind, JOB } from "../kube/object/kinds.ts";
import { holdersOf } from "../kube/object/marks.ts";
import { declaredPartOf } from "../kube/object/server-fields.ts";
import { ObjectWarnings } from "../kube/object/warnings.ts";
import { readinessOf } from "../kube/status/readiness.ts";
import { isProvisional } from "./access.ts";
import { contestedReplicas } from "./autoscaling.ts";
import type { Changeset } from "./changeset.ts";
import { contentsOf, mayBeRecreated, needsPruneConsent } from "./consent.ts";
import { withLiveValues } from "./drift.ts";
import type { ApplyOptions } from "./options.ts";
import { formatRelease } from "./release.ts";
import type { RemovalChange } from "./removals.ts";
import { requestFor } from "./request.ts";
import { decideRestarts } from "./restarts.ts";
import { hooksIn } from "./steps.ts";
import type { WriteChange } from "./writes.ts";

const DELETED = "Will be deleted";
const RECREATED = "Will be recreated";

/** Masks two versions of an object. */
export type Showing = (before: KubeObject, after: KubeObject) => [before: Json, after: Json];

/** The warnings with which the plan of a create or an update says what needs a second look. `said` is the text of `changes`. */
export function announce(changeset: Changeset, showing?: Showing, said = ""): Diagnostic[] {
  const {
    writes,
    removals,
    goal: { options },
  } = changeset;
  const warnings = new ObjectWarnings();
  for (const change of removals) announceRemoval(warnings, change);
  for (const change of writes) announceWrite(warnings, change, options, showing);
  for (const { workload, reason } of decideRestarts(writes, options)) {
    warnings.add(workload.ref, "will be restarted", "restart_on_config_change replaces its pods.", reason);
  }
  const hooks = announceHooks(warnings, changeset, said);
  return [...warnings.diagnostics(), ...announceContestedReplicas(writes, options), ...hooks];
}

/** A destroy is expected to delete objects, so it warns only of those that stay, hold data or were shared. */
export function announceDestroy(changeset: Changeset): Diagnostic[] {
  const warnings = new ObjectWarnings();
  const isPlain = ({ action, ref, wasShared }: RemovalChange): boolean =>
    action === "delete" && !contentsOf(ref) && !wasShared;
  for (const change of changeset.removals) if (!isPlain(change)) announceRemoval(warnings, change);
  const hooks = announceHooks(warnings, changeset);
  return [...warnings.diagnostics(), ...hooks];
}

/** A line for each event, with its hooks in order. */
export function describeHooks({ steps }: Changeset): string {
  const events = new Map<string, string[]>();
  for (const { event, object } of hooksIn(steps))
    events.set(event, [...(events.get(event) ?? []), formatRef(refOf(object))]);
  return [...events].map(([event, names]) => `  ${event}: ${names.join(", ")}`).join("\n");
}

function announceHooks(warnings: ObjectWarnings, changeset: Changeset, said = ""): Diagnostic[] {
  const { options, release } = changeset.goal;
  const hooks = hooksIn(changeset.steps);
  for (const { ref } of hooks) {
    const contents = isKind(ref, CRD) || needsPruneConsent(ref, options.deletion) ? undefined : contentsOf(ref);
    const detail = "It is a hook, and allow_prune lets its delete policy remove what an earlier run has left.";
    if (contents) warnings.addUnder(`${DELETED} if it exists`, ref, detail, `with ${contents}`);
  }
  const lines = describeHooks(changeset);
  if (release === undefined || said.includes(lines)) return [];
  const detail = `In this order. Each replaces what an earlier run has left of it.\n\n${lines}`;
  return [warning(`The ${release.action} of ${formatRelease(release)} will run hooks`, detail)];
}

export function announceContestedReplicas(
  objects: readonly { ref: Ref; object: KubeObject }[],
  options: ApplyOptions,
): Diagnostic[] {
  const warnings = new ObjectWarnings();
  const detail =
    "Each apply sets the count back to the declared one. Remove spec.replicas from the document, which keeps the live count, or list it in ignore_fields.";
  for (const { ref } of contestedReplicas(objects, options)) {
    warnings.add(ref, "declares replicas, and an autoscaler targets it", detail);
  }
  return warnings.diagnostics();
}

/** Says whose an object was, and which of its live fields taking it changes. */
export function announceAdoption(warnings: ObjectWarnings, change: WriteChange, options: ApplyOptions): void {
  const { ref, observation: { live } = {} } = change;
  const note = live && describeChanges(live, requestFor(change, live, options).merge);
  if (holdersOf(live).length === 0) {
    const detail = "It is changed to match the content. On destroy it is released, not deleted, unless you import it.";
    warnings.add(ref, "already exists and will be adopted", detail, note);
  } else {
    const outcome = options.takeOwnership
      ? "only this one holds it"
      : "it goes with the last resource that declares it";
    const detail = `Another resource holds it, or the one that this replaces. After this apply, ${outcome}. If the other drops it in the same apply, Terraform may run that first: it is then deleted, and created again. To rule that out, list it in that resource's keep, or use a moved block for a rename.`;
    warnings.add(ref, "has another owner, and may be deleted first", detail, note);
  }
}

/** Without the server's word on an update, the plan must allow for a recreation wherever there is consent to one. */
export function announceUntried(warnings: ObjectWarnings, { ref, entry }: WriteChange, options: ApplyOptions): void {
  if (!mayBeRecreated(ref, entry, options.deletion)) return;
  const detail = "Its update could not be tried on the server. If that refuses it, it is deleted and created again.";
  warnings.addUnder(`${RECREATED} if an immutable field changes`, ref, detail);
}

export function announceDeferred(warnings: ObjectWarnings, ref: Ref): void {
  const detail = "It is no longer declared, but the plan's values do not show it leaving. The next plan does.";
  warnings.add(ref, "stays until the next apply", detail);
}

/** Says that a CRD which someone else has installed is not as the chart has it. */
export function announceLeft(warnings: ObjectWarnings, change: WriteChange, options: ApplyOptions): void {
  const { ref, object, observation: { live } = {} } = change;
  const schemasOf = (crd: Json | undefined): Json =>
    listAt(crd, "spec", "versions").map((one) => at(one, "schema") ?? null);
  if (
    !live ||
    (equal(withLiveValues(change, live, options).spec, object.spec) && equal(schemasOf(live), schemasOf(object)))
  )
    return;
  const detail =
    "Someone else has installed it, and the chart's copy may be older. To write that, set take_ownership = true.";
  warnings.add(ref, "differs from the chart's, and is left as it is", detail);
}

function announceRemoval(
  warnings: ObjectWarnings,
  { ref, action, reason, exists, entry, planned }: RemovalChange,
): void {
  if (!exists) return;
  if (action === "delete") {
    const contents = contentsOf(ref);
    const detail =
      "This apply deletes it, unless another resource declares it. List it in keep to leave it in the cluster.";
    warnings.addUnder(DELETED, ref, detail, contents && `it will be deleted with its contents, ${contents}`);
  } else if (action === "defer") {
    announceDeferred(warnings, ref);
  } else {
    const where = ref.namespace && ` --namespace ${ref.namespace}`;
    const advice = `. If none still does, run: kubectl delete ${groupKindOf(ref)}/${ref.name}${where}`;
    const [outcome, detail] =
      planned === "may go"
        ? ["or deleted if its other holders have gone by then", "This resource stops managing it."]
        : ["not deleted", "This resource leaves it in the cluster, and stops managing it."];
    warnings.add(ref, `will be released, ${outcome}`, detail, reason + (entry.sharedWith ? advice : ""));
  }
}

function announceWrite(
  warnings: ObjectWarnings,
  change: WriteChange,
  options: ApplyOptions,
  showing: Showing | undefined,
): void {
  const { ref, action, reason, entry, observation: { live, immutable, isTried, isResumed } = {} } = change;
  if (action === "recreate") {
    const detail = "It cannot be updated in place, so it will be deleted and created again.";
    warnings.addUnder(RECREATED, ref, detail, immutable ?? reason);
    return;
  }
  if (action === "leave") announceLeft(warnings, change, options);
  if (action === "none" || action === "create" || action === "leave") return;
  if (!isTried) announceUntried(warnings, change, options);
  const isUnfinished = entry ? unfinishedWorkOf(entry) : live && (isResumed || isProvisional(live));
  if (isKind(ref, JOB) && isUnfinished && live && readinessOf(live).state === "waiting") {
    warnings.addUnder(`${RECREATED} if it has failed by then`, ref, "An earlier apply did not see it end.");
  }
  if (!live || isResumed) return;
  if (action === "adopt") announceAdoption(warnings, change, options);
  else if (entry && isImported(entry)) {
    // Otherwise `changes` has it all, from the document that Helm applied.
    const mayDiffer = entry.status.state === "drifted" || !entry.traits.wasAppliedByHelm;
    const note = mayDiffer && describeChanges(live, requestFor(change, live, options).merge, showing);
    const detail =
      "It has not been written since it was imported. These are the live fields that this apply sets or removes.";
    if (note) warnings.add(ref, "differs from the content", detail, note);
  } else if (options.revertManagers.length > 0) {
    const { merge } = requestFor(change, live, options);
    const note = merge?.gaps.has("an addition is reverted") && describeChanges(live, merge);
    if (note) warnings.add(ref, "will lose fields that others added", "revert_managers names their manager.", note);
  }
}

/** Names the fields that a write changes or removes. With `showing`, also those that it adds, and masked values. */
function describeChanges(live: KubeObject, merge: Merge | undefined, showing?: Showing): string | undefined {
  if (merge === undefined) return undefined;
  const [stored, after] = [declaredPartOf(live), declaredPartOf(merge.merged)];
  // What the server only spells differently does not change.
  const before = withDrift(after, stored, { previous: stored, replacesLists: false }) as KubeObject;
  const changes = fieldChanges(before, after);
  const shown = new Map(
    showing && changes.length > 0 ? fieldChanges(...showing(before, after)).map((one) => [one.path, one]) : [],
  );
  const lines = changes.flatMap(({ path, before: from, after: to }) => {
    if (to === undefined) return `${path} is removed`;
    if (from === undefined) return showing ? `${path} is added` : [];
    const values = [shown.get(path)?.before, shown.get(path)?.after];
    if (values.some((value) => value === undefined || typeof value === "object")) return `${path} is changed`;
    return `${path} is changed, ${values.map((value) => stringify(value ?? null)).join(" -> ")}`;
  });
  return lines.join("\n    ") || undefined;
}
