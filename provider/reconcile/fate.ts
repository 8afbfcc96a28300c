import { Problem } from "../diagnostics.ts";
import { formatRef, groupKindOf, type Ref } from "../manifest/identity.ts";
import { CRD, comesWithNamespace, isKind, JOB } from "../manifest/kinds.ts";
import { anySelects } from "../manifest/selector.ts";
import type { Policy } from "./policy.ts";
import { type Notices, namesOf } from "./report.ts";
import type { Tracked } from "./tracked.ts";

const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", "kube-node-lease"];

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

export type Fate = { action: "delete" } | { action: "release" | "leave"; reason: string };

/** What becomes of each object that leaves. `remaining` are the objects that stay declared. */
export function decideFates(
  departing: readonly Tracked[],
  remaining: readonly Ref[],
  policy: Policy,
): Map<Tracked, Fate> {
  const present = departing.filter(({ absent }) => !absent);
  const fates = new Map(present.map((record) => [record, ownFateOf(record, policy)]));
  // Deleting a Namespace or a CRD would take along whatever is meant to stay.
  const staying = present.filter((record) => fates.get(record)?.action !== "delete").map(({ ref }) => ref);
  const survivors = [...remaining, ...staying.filter((ref) => !comesWithNamespace(ref))];
  for (const [record, fate] of fates) {
    const user = fate.action === "delete" ? userOf(record, survivors) : undefined;
    if (user) fates.set(record, { action: "release", reason: `${formatRef(user)} needs it` });
  }
  return fates;
}

/** As `decideFates`, for an update. Terraform shows that as "0 to destroy", so it deletes data only with consent. */
export function decidePrunes(
  departing: readonly Tracked[],
  remaining: readonly Ref[],
  policy: Policy,
): Map<Tracked, Fate> {
  const fates = decideFates(departing, remaining, policy);
  const refused = [...fates.keys()].filter(
    (record) =>
      fates.get(record)?.action === "delete" &&
      HOLDS_DATA.has(groupKindOf(record.ref)) &&
      !anySelects(policy.allowPrune, record.ref),
  );
  if (refused.length === 0) return fates;
  const selectors = refused.map(({ ref }) => JSON.stringify(selectorFor(ref))).join(", ");
  throw new Problem(
    `${namesOf(refused)} would be deleted, and stored data with it`,
    `It has left the content. To delete it, set\n  allow_prune = [${selectors}]\nTo leave it in the cluster, set\n  keep = [${selectors}]`,
  );
}

export function announceFates(fates: Map<Tracked, Fate>, notices: Notices): void {
  for (const [{ ref }, fate] of fates) {
    const contents = HOLDS_DATA.get(groupKindOf(ref));
    if (fate.action !== "delete") {
      notices.add(
        ref,
        "will be released, not deleted",
        "It stays in the cluster, and this resource stops managing it.",
        fate.reason,
      );
    } else if (contents) {
      notices.add(ref, "will be deleted with its contents", "List it in keep to leave it in the cluster.", contents);
    }
  }
}

/** Throws unless an object whose change is immutable may be deleted and created again. */
export function requireRecreateConsent(ref: Ref, isOwnWork: boolean, policy: Policy, refusal: string): void {
  const isNever = isKind(ref, "namespace") || isKind(ref, CRD);
  const isSafe = SAFE_TO_RECREATE.includes(groupKindOf(ref)) && isOwnWork && !anySelects(policy.keep, ref);
  if (!isNever && (isSafe || anySelects(policy.allowRecreate, ref))) return;
  const advice = isNever
    ? `A ${ref.kind} is never recreated, not even with allow_recreate: that would delete ${HOLDS_DATA.get(groupKindOf(ref))}.`
    : `To delete it and create it again, set\n  allow_recreate = [${JSON.stringify(selectorFor(ref))}]`;
  throw new Problem(`${formatRef(ref)}: an immutable field would change`, `${refusal}\n\n${advice}`);
}

function ownFateOf({ ref, standing, applyOnly }: Tracked, policy: Policy): Fate {
  if (standing === "foreign") return { action: "leave", reason: "someone else has taken it over or recreated it" };
  const reasons: [boolean | undefined, string][] = [
    [anySelects(policy.keep, ref), "keep selects it"],
    [standing === "kept", "it is annotated helm.sh/resource-policy: keep"],
    [applyOnly, "it was apply_only"],
    [standing === "adopted", "it was adopted, not created, by this resource"],
    [isKind(ref, "namespace") && SYSTEM_NAMESPACES.includes(ref.name), "it is a system namespace"],
  ];
  const reason = reasons.find(([applies]) => applies)?.[1];
  return reason ? { action: "release", reason } : { action: "delete" };
}

function userOf({ ref, defines }: Tracked, survivors: readonly Ref[]): Ref | undefined {
  if (isKind(ref, "namespace")) return survivors.find(({ namespace }) => namespace === ref.name);
  return defines === undefined ? undefined : survivors.find((survivor) => groupKindOf(survivor) === defines);
}

function selectorFor({ kind, name }: Ref): string {
  return `${kind.toLowerCase()}/${name}`;
}
