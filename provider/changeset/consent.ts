import { listSome, Problem } from "../diagnostics.ts";
import type { InventoryEntry } from "../inventory/entry.ts";
import { observe } from "../inventory/ownership.ts";
import { anySelects } from "../kube/fields/selector.ts";
import { formatRef, groupKindOf, type KubeObject, type Ref } from "../kube/object/identity.ts";
import { CRD, isKind, JOB } from "../kube/object/kinds.ts";
import { namesOf } from "../kube/object/warnings.ts";
import type { ApplyOptions, DeletionPolicy } from "./options.ts";

const MOST_NAMES = 10;

/** Deleting one of these deletes stored data with it. */
const HOLDS_DATA = new Map([
  ["namespace", "everything in it"],
  [CRD, "every object of its kind"],
  ["persistentvolume", "its data, if its reclaim policy says so"],
  ["persistentvolumeclaim", "its volume's data, if the reclaim policy says so"],
]);

/** These hold nothing that is lost when they are created again. */
const SAFE_TO_RECREATE = [
  JOB,
  "pod",
  "rolebinding.rbac.authorization.k8s.io",
  "clusterrolebinding.rbac.authorization.k8s.io",
  "storageclass.storage.k8s.io",
  "volumeattributesclass.storage.k8s.io",
  "priorityclass.scheduling.k8s.io",
  "ingressclass.networking.k8s.io",
  "runtimeclass.node.k8s.io",
];

/** The stored data that is deleted with an object, if any. */
export function contentsOf(ref: Ref): string | undefined {
  return HOLDS_DATA.get(groupKindOf(ref));
}

export function needsPruneConsent(ref: Ref, policy: DeletionPolicy): boolean {
  return contentsOf(ref) !== undefined && !anySelects(policy.allowPrune, ref);
}

/** Terraform shows an update as "0 to destroy", so it deletes stored data only with consent. Returns the removals. */
export function requirePruneConsent<T extends { ref: Ref; action: string }>(
  removals: T[],
  policy: DeletionPolicy,
): T[] {
  const refused = removals.filter(({ ref, action }) => action === "delete" && needsPruneConsent(ref, policy));
  if (refused.length === 0) return removals;
  const selectors = refused.map(({ ref }) => quotedSelectorFor(ref)).join(", ");
  throw new Problem(
    `${namesOf(refused)} would be deleted, and stored data with it`,
    `It has left the content. To delete it, set\n  allow_prune = [${selectors}]\nTo leave it in the cluster, set\n  keep = [${selectors}]`,
  );
}

/** By field, the objects of a CRD's kind that a change to it takes that field from. */
export type PrunedFields = ReadonlyMap<string, readonly Ref[]> | "forbidden";

/** A field that leaves a CRD's schema leaves every object of its kind. */
export function requireSchemaConsent(ref: Ref, pruned: PrunedFields | undefined, policy: DeletionPolicy): void {
  if (pruned === undefined || !needsPruneConsent(ref, policy)) return;
  const consent = `set\n  allow_prune = [${quotedSelectorFor(ref)}]`;
  if (pruned === "forbidden") {
    throw new Problem(
      `${formatRef(ref)} drops fields that its objects may hold`,
      `These credentials may not list them in all namespaces. To go on without knowing, ${consent}`,
    );
  }
  if (pruned.size === 0) return;
  const fields = [...pruned.keys()];
  const lines = [...pruned].map(([field, refs]) => `  ${field}: ${listSome(refs.map(formatRef), MOST_NAMES)}`);
  throw new Problem(
    `${formatRef(ref)} drops ${fields.length > 1 ? "fields" : "a field"} that its objects hold`,
    `The server would delete the values of:\n\n${lines.slice(0, MOST_NAMES).join("\n")}${fields.length > MOST_NAMES ? "\n  and more" : ""}\n\nTake them out of the objects first. Or, to lose them, ${consent}`,
  );
}

/** Whether an object may be deleted and created again when an immutable field changes. */
export function mayBeRecreated(ref: Ref, entry: InventoryEntry | undefined, policy: DeletionPolicy): boolean {
  const isOwnWork =
    entry?.ownership === "owned" && !entry.sharedWith && entry.origin.type === "created" && !entry.traits.hasKeepPolicy;
  const isSafe = SAFE_TO_RECREATE.includes(groupKindOf(ref)) && isOwnWork && !anySelects(policy.keep, ref);
  return !isNeverRecreated(ref) && (isSafe || anySelects(policy.allowRecreate, ref));
}

export function requireRecreateConsent(
  ref: Ref,
  entry: InventoryEntry | undefined,
  live: KubeObject,
  options: ApplyOptions,
  refusal: string,
): void {
  // The plan knew only the entry.
  if (
    mayBeRecreated(ref, entry, options.deletion) &&
    mayBeRecreated(ref, entry && observe(entry, live, options), options.deletion)
  )
    return;
  const advice = isNeverRecreated(ref)
    ? `A ${ref.kind} is never recreated, not even with allow_recreate: that would delete ${contentsOf(ref)}.`
    : `To delete it and create it again, set\n  allow_recreate = [${quotedSelectorFor(ref)}]`;
  throw new Problem(`${formatRef(ref)}: an immutable field would change`, `${refusal}\n\n${advice}`);
}

function isNeverRecreated(ref: Ref): boolean {
  return isKind(ref, "namespace") || isKind(ref, CRD);
}

function quotedSelectorFor({ kind, name }: Ref): string {
  return JSON.stringify(`${kind.toLowerCase()}/${name}`);
}
