import { type InventoryEntry, isImported } from "../inventory/entry.ts";
import { type Field, pathsFor } from "../kube/fields/fields.ts";
import { withoutFields } from "../kube/fields/ignored.ts";
import { groupKindOf, type KubeObject, keyOf, type Ref, refOf } from "../kube/object/identity.ts";
import { equal } from "../kube/object/json.ts";
import { scopesDefinedBy } from "../kube/object/kinds.ts";
import { resolveNamespace } from "../kube/object/namespace.ts";
import { type Declared, storedFormOf } from "../kube/parse/declared.ts";
import { duplicateProblem, type Located } from "../kube/parse/objects.ts";
import type { ApplyOptions } from "./options.ts";
import type { DesiredRelease } from "./release.ts";

/** What a resource asks for, beside its objects. */
export interface Goal {
  options: ApplyOptions;
  release?: DesiredRelease;
  /** If only a part of the resource is applied: its other objects, which stay as they are. */
  staying?: readonly Ref[];
}

/** What a resource's configuration asks for. */
export interface DesiredState extends Goal {
  declared: Declared;
  /** The keys of the documents that come from a chart's crds/. */
  crds?: ReadonlySet<string>;
  /** The planned `manifests`. */
  shown: Record<string, string>;
}

/** What a resource holds, and the options with which it was last applied. */
export interface PriorState {
  entries: InventoryEntry[];
  /** The resource is not in state yet. */
  isNew: boolean;
  options: ApplyOptions;
  /** The identities of the entries that the plan has shown to stay. The apply deletes none of them. */
  shownAsStaying?: ReadonlySet<string>;
  /** The keys of the objects that the planned values show, if those are known. The cluster may make a chart add others. */
  shownKeys?: ReadonlySet<string>;
}

/** A document, and the object that it stands for. */
export interface DesiredObject extends Located {
  /** Its key and its value in `manifests`. */
  key: string;
  shown: string;
  ref: Ref;
  isFromCrds?: boolean;
}

/** What the cluster adds to a document's identity. */
export interface Surroundings {
  /** Whether each served kind is namespaced, by group and kind. */
  scopes: ReadonlyMap<string, boolean>;
  contextNamespace?: string;
}

/** Resolves each document to a group, kind, namespace and name. Throws if two come out the same. */
export function resolveDesired(desired: DesiredState, prior: PriorState, cluster?: Surroundings): DesiredObject[] {
  const { declared, shown, options } = desired;
  const scopes = new Map([...(cluster?.scopes ?? []), ...scopesDefinedIn(declared)]);
  const identities = new Set(prior.entries.map(({ ref }) => keyOf(ref)));
  const recorded = recordedNamespaces(declared, prior);

  const objects = new Map<string, DesiredObject>();
  for (const [key, located] of declared) {
    const written = refOf(located.object);
    const ref = resolveNamespace(written, {
      isNamespaced: scopes.get(groupKindOf(written)) ?? !identities.has(keyOf({ ...written, namespace: "" })),
      argument: options.namespace,
      recorded: recorded.get(key),
      context: cluster?.contextNamespace,
    });
    const twin = objects.get(keyOf(ref));
    if (twin) throw duplicateProblem(twin, located);
    objects.set(keyOf(ref), { ...located, key, shown: shown[key] ?? "", ref, isFromCrds: desired.crds?.has(key) });
  }
  return [...objects.values()];
}

/** Whether each kind that the content's own CRDs define is namespaced. */
export function scopesDefinedIn(declared: Declared): Map<string, boolean> {
  return scopesDefinedBy([...declared.values()].map(({ object }) => object));
}

/** Whether two documents make the same object, ignored fields aside. */
export function declaresSame(a: KubeObject | undefined, b: KubeObject, ref: Ref, ignored: readonly Field[]): boolean {
  const compared = (document: KubeObject): KubeObject =>
    withoutFields(storedFormOf(document, ref.namespace), pathsFor(ignored, ref));
  return a !== undefined && (a === b || equal(compared(a), compared(b)));
}

/** Tells whether an object is among some declared ones, which may leave their namespace to the context. */
export function isAmong(declared: readonly Ref[]): (ref: Ref) => boolean {
  const keys = new Set(declared.map(keyOf));
  const bareKeys = new Set(declared.map((ref) => keyOf({ ...ref, namespace: "" })));
  return (ref) => keys.has(keyOf(ref)) || (ref.namespace ? keys : bareKeys).has(keyOf({ ...ref, namespace: "" }));
}

/** By document key. Without `namespace`, an object stays where it is, whatever the context says now. */
function recordedNamespaces(declared: Declared, { entries, options }: PriorState): Map<string, string> {
  const recorded = new Map<string, string>();
  for (const entry of entries) {
    const { key, ref } = entry;
    // An import spells out every namespace, though the configuration may not.
    if (isImported(entry) && !declared.has(key)) recorded.set(keyOf({ ...ref, namespace: "" }), ref.namespace);
    else if (options.namespace === null) recorded.set(key, ref.namespace);
  }
  return recorded;
}
