import type { Deletion } from "../cluster/cluster.ts";
import { parentRefOf } from "../inventory/application.ts";
import { type InventoryEntry, isMissing } from "../inventory/entry.ts";
import { observe } from "../inventory/ownership.ts";
import { anySelects } from "../kube/fields/selector.ts";
import {
  formatRef,
  groupKindOf,
  type KubeObject,
  keyOf,
  type Ref,
  refOf,
  stubOf,
  uidOf,
} from "../kube/object/identity.ts";
import { at, type Json, listAt } from "../kube/object/json.ts";
import { comesWithNamespace, isKind } from "../kube/object/kinds.ts";
import { inDeletionWaves } from "../kube/object/order.ts";
import { needsPruneConsent } from "./consent.ts";
import type { ApplyOptions } from "./options.ts";

/** An entry that its resource no longer declares. */
export interface Departure {
  entry: InventoryEntry;
  /** Undefined if the object has not been read. */
  observation?: {
    live: KubeObject | undefined;
    /** Another resource in the same apply declares it, and this is how its writes have ended. */
    claim?: "written" | "failed";
  };
  /** In a plan: the resources that are known to give it up too. */
  leavers?: Pick<ReadonlySet<string>, "has">;
  /** What the plan has said of it. The apply deletes it only if that was "may go". */
  planned?: "may go" | "is released" | "is not named";
}

export interface RemovalChange extends Departure {
  ref: Ref;
  /**
   * "release" takes this resource's marks off the object. "none" only drops the entry. "defer" keeps the
   * entry for the next plan, and "hold" does so and fails the apply.
   */
  action: "none" | "defer" | "hold" | "release" | "delete";
  reason: string;
  /** Whether the object is there, as far as is known. */
  exists: boolean;
  /** Other resources hold it, or did at the last refresh. */
  wasShared: boolean;
  phase: number;
}

type Decision = Omit<RemovalChange, "phase">;

type Facts = InventoryEntry &
  Pick<Decision, "exists" | "wasShared" | "leavers" | "planned"> &
  Partial<NonNullable<Departure["observation"]>> &
  Setting;

interface Setting {
  options: ApplyOptions;
  /** The identities of the objects that stay declared. */
  declared: ReadonlySet<string>;
  operation: "update" | "destroy";
}

const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", "kube-node-lease"];

/** What spares an object. The first match decides, and without one it is deleted. */
const RULES: readonly [action: RemovalChange["action"], reason: string, applies: (facts: Facts) => unknown][] = [
  ["none", "it is gone", ({ exists }) => !exists],
  // Until its first refresh, another provider's state may give a cluster-scoped object a namespace.
  ["none", "it is still declared", ({ live, declared }) => live && declared.has(keyOf(refOf(live)))],
  ["none", "someone else has taken it over or recreated it", ({ ownership }) => ownership === "foreign"],
  [
    "release",
    "other resources declare it, and it goes with the last of them",
    ({ sharedWith, leavers }) => sharedWith?.some((id) => !leavers?.has(id)),
  ],
  // Dropping the entry would leave the object in no state.
  ["hold", "it is moving to another resource, whose apply has failed", ({ claim }) => claim === "failed"],
  ["release", "another resource declares it", ({ claim }) => claim === "written"],
  ["release", "it comes from the chart's crds/", ({ traits }) => traits.isFromCrds],
  ["release", "keep selects it", ({ ref, options }) => anySelects(options.deletion.keep, ref)],
  ["release", "it is annotated helm.sh/resource-policy: keep", ({ traits }) => traits.hasKeepPolicy],
  ["release", "it was apply_only", ({ origin }) => origin.type === "imported" && origin.applyOnly],
  [
    "release",
    "a label: import found it, and no content has been applied to it",
    ({ origin }) => origin.type === "imported" && origin.byLabel,
  ],
  // Which holder leaves last is a matter of chance, and an apply must not fail by chance for lack of consent.
  [
    "release",
    "it was shared and holds data, and allow_prune does not select it",
    ({ wasShared, operation, ref, options }) =>
      wasShared && operation === "update" && needsPruneConsent(ref, options.deletion),
  ],
  ["release", "it was adopted, not created, by this resource", ({ origin }) => origin.type === "adopted"],
  [
    "release",
    "it is a system namespace",
    ({ ref }) => isKind(ref, "namespace") && SYSTEM_NAMESPACES.includes(ref.name),
  ],
  ["release", "the plan said so", ({ planned }) => planned === "is released"],
  [
    "defer",
    "the plan did not name it",
    ({ planned, operation }) => planned === "is not named" && operation === "update",
  ],
  ["hold", "the plan did not name it", ({ planned }) => planned === "is not named"],
];

const EVERYONE = { has: (): boolean => true };

/**
 * What a plan says of each object that leaves. It follows from the state alone, so the apply knows it too, and is bound
 * by it. Other holders may leave before the apply, so a shared object may go.
 */
export function planRemovals(
  entries: readonly InventoryEntry[],
  remaining: readonly Ref[],
  options: ApplyOptions,
  operation: Setting["operation"],
  shownAsStaying?: ReadonlySet<string>,
): RemovalChange[] {
  const atWorst = entries.map((entry): Departure => {
    return { entry, leavers: EVERYONE, planned: shownAsStaying?.has(keyOf(entry.ref)) ? "is not named" : undefined };
  });
  const plannedFor = ({ action, exists }: RemovalChange): Departure["planned"] =>
    action === "delete" ? "may go" : action === "defer" || !exists ? "is not named" : "is released";
  const worst = decideRemovals(atWorst, remaining, options, operation);
  const planned = new Map(worst.map((change) => [keyOf(change.ref), plannedFor(change)]));
  const departures = entries.map((entry) => ({ entry, planned: planned.get(keyOf(entry.ref)) }));
  return decideRemovals(departures, remaining, options, operation);
}

/** What becomes of each object that leaves. `remaining` are the objects that stay declared. */
export function decideRemovals(
  departures: readonly Departure[],
  remaining: readonly Ref[],
  options: ApplyOptions,
  operation: Setting["operation"] = "destroy",
): RemovalChange[] {
  const setting = { declared: new Set(remaining.map(keyOf)), options, operation };
  const alone = departures.map((departure) => decideAlone(departure, setting));
  // Deleting a Namespace or a CRD would take along whatever is meant to stay.
  const staying = alone.filter(({ action, exists }) => exists && action !== "delete").map(({ ref }) => ref);
  const parent = operation === "update" && options.app ? [parentRefOf(options.app)] : [];
  const survivors = [...remaining, ...parent, ...staying.filter((ref) => !comesWithNamespace(ref))];
  const decisions = alone.map((decision): Decision => {
    const dependent = decision.action === "delete" ? dependentOf(decision.entry, survivors) : undefined;
    return dependent ? { ...decision, action: "release", reason: `${formatRef(dependent)} needs it` } : decision;
  });

  // Namespaces and CRDs are released first. Left behind by a failure, they would later be deleted with what they hold.
  const spared = wavesOf(decisions.filter(({ action }) => action !== "delete")).reverse();
  const deleted = wavesOf(decisions.filter(({ action }) => action === "delete"));
  return [...spared, ...deleted].flatMap((wave, phase) => wave.map((decision) => ({ ...decision, phase })));
}

/** The deletion of exactly this object. No other kind of delete exists. */
export function deletionOf(live: KubeObject, reason: string, cascade = "background"): Deletion & { reason: string } {
  return { ref: refOf(live), uid: uidOf(live), cascade, reason };
}

/** Whether a departing Service holds a port or an address that a declared one asks for, and so must go before it. */
export function isInTheWayOf(wanted: KubeObject, departing: KubeObject | undefined): boolean {
  const held = allocationsOf(departing);
  return allocationsOf(wanted).some((allocation) => held.includes(allocation));
}

function decideAlone(departure: Departure, setting: Setting): Decision {
  const { observation, leavers, planned } = departure;
  const live = observation?.live;
  const entry = live ? observe(departure.entry, live, setting.options) : departure.entry;
  const exists = observation ? live !== undefined : !isMissing(entry);
  const wasShared = Boolean(entry.sharedWith ?? departure.entry.sharedWith);
  const facts = { ...entry, ...observation, exists, wasShared, leavers, planned, ...setting };
  const [action = "delete", reason = "it is no longer declared"] = RULES.find(([, , applies]) => applies(facts)) ?? [];
  return { entry, observation, planned, ref: entry.ref, exists, wasShared, action, reason };
}

function dependentOf({ ref, traits }: InventoryEntry, survivors: readonly Ref[]): Ref | undefined {
  if (isKind(ref, "namespace")) return survivors.find(({ namespace }) => namespace === ref.name);
  return traits.defines === undefined ? undefined : survivors.find((other) => groupKindOf(other) === traits.defines);
}

function wavesOf(decisions: readonly Decision[]): Decision[][] {
  const items = decisions.map((decision) => {
    const { ref, observation, entry } = decision;
    return { ref, object: observation?.live ?? entry.document ?? stubOf(ref), decision };
  });
  return inDeletionWaves(items).map((wave) => wave.map(({ decision }) => decision));
}

function allocationsOf(service: Json | undefined): Json[] {
  return [
    at(service, "spec", "clusterIP"),
    at(service, "spec", "healthCheckNodePort"),
    ...listAt(service, "spec", "clusterIPs"),
    ...listAt(service, "spec", "ports").map((port) => at(port, "nodePort")),
  ].flatMap((value) => (value && value !== "None" ? [value] : []));
}
