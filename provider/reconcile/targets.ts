import type { Cluster } from "../kubectl/cluster.ts";
import { hasCause } from "../kubectl/failure.ts";
import { type Declared, storedFormOf } from "../manifest/declared.ts";
import { type Field, pathsFor } from "../manifest/fields.ts";
import { groupKindOf, type KubeObject, keyOf, type Ref, refOf } from "../manifest/identity.ts";
import { withoutFields } from "../manifest/ignored.ts";
import { equal, textAt } from "../manifest/json.ts";
import { kindDefinedBy } from "../manifest/kinds.ts";
import { duplicateProblem, type Located } from "../manifest/objects.ts";
import { parentRefOf } from "./app-parent.ts";
import type { Policy } from "./policy.ts";
import { isSettled, type Tracked } from "./tracked.ts";

/** A declared object, resolved. */
export interface Target extends Located {
  key: string;
  ref: Ref;
  shown: string;
  prior: Tracked | undefined;
  isDocumentChanged: boolean;
  needsWrite: boolean;
  /** The live object, as read just after this run wrote it. */
  written?: KubeObject;
}

/** The way from what is tracked to what is declared. */
export interface Change {
  declared: Declared;
  /** The planned `manifests`. */
  shown: Record<string, string>;
  prior: Tracked[];
  /** `namespace` was not set and still is not, so objects stay where the context once put them. */
  staysInPlace: boolean;
  /** The marks or the apply mode change. */
  rewritesAll: boolean;
  /** Whether an object that is not written must be waited for all the same. */
  hasNewWaitRule: (ref: Ref) => boolean;
}

export interface Pairing {
  targets: Target[];
  departing: Tracked[];
}

/** Matches documents with records by resolved identity: group, kind, namespace and name. */
export async function pair(cluster: Cluster, policy: Policy, change: Change): Promise<Pairing> {
  const records = new Map(change.prior.map((record) => [keyOf(record.ref), record]));
  const namespaceOf = namespaceResolver(change.declared, change.prior, policy.namespace, change.staysInPlace);
  const scopes = await scopesOf(cluster, change.declared);
  const contextNamespace = await cluster.connection.defaultNamespace();

  const targets = new Map<string, Target>();
  for (const [key, located] of change.declared) {
    const written = refOf(located.object);
    const isNamespaced = scopes.get(groupKindOf(written)) ?? !records.has(keyOf({ ...written, namespace: "" }));
    const ref = { ...written, namespace: isNamespaced ? (namespaceOf(written) ?? contextNamespace) : "" };
    const twin = targets.get(keyOf(ref));
    if (twin) throw duplicateProblem(twin, located);

    const prior = records.get(keyOf(ref));
    const shown = change.shown[key] ?? "";
    const isDocumentChanged = !declaresSame(prior?.document, located.object, ref, policy.ignoreFields);
    const isCurrent = prior && isSettled(prior) && !prior.imported && prior.shown === shown && !change.rewritesAll;
    targets.set(keyOf(ref), {
      ...located,
      key,
      ref,
      shown,
      prior,
      isDocumentChanged,
      needsWrite: isDocumentChanged || !isCurrent,
    });
  }
  return { targets: [...targets.values()], departing: change.prior.filter(({ ref }) => !targets.has(keyOf(ref))) };
}

/** What stays in the cluster, and so needs its Namespace and its CRD. */
export function remainingOf({ targets }: Pairing, { app }: Policy): Ref[] {
  return [...targets.map(({ ref }) => ref), ...(app ? [parentRefOf(app)] : [])];
}

/** Gives the namespace for a document, or undefined where the context decides. Asks no cluster. */
export function namespaceResolver(
  declared: Declared,
  prior: readonly Tracked[],
  argument: string | null,
  staysInPlace: boolean,
): (written: Ref) => string | undefined {
  const placed = new Map<string, string>();
  for (const { key, ref, imported } of prior) {
    // An import spells out every namespace, though the configuration may not.
    if (imported && !declared.has(key)) placed.set(keyOf({ ...ref, namespace: "" }), ref.namespace);
    else if (staysInPlace) placed.set(key, ref.namespace);
  }
  return (written) => written.namespace || argument || placed.get(keyOf(written)) || undefined;
}

export function declaresSame(a: KubeObject | undefined, b: KubeObject, ref: Ref, ignored: readonly Field[]): boolean {
  const compared = (document: KubeObject): KubeObject =>
    withoutFields(storedFormOf(document, ref.namespace), pathsFor(ignored, ref));
  return a !== undefined && (a === b || equal(compared(a), compared(b)));
}

/** Whether each kind is namespaced, as far as the content or the server can tell yet. */
async function scopesOf(cluster: Cluster, declared: Declared): Promise<Map<string, boolean>> {
  const objects = [...declared.values()].map(({ object }) => object);
  const scopes = new Map<string, boolean>();
  for (const object of objects) {
    const kind = kindDefinedBy(object);
    if (kind) scopes.set(kind, textAt(object, "spec", "scope") !== "Cluster");
  }
  const others = new Map(objects.map((object) => [groupKindOf(object), object]));
  await Promise.all(
    [...others].map(async ([kind, object]) => {
      if (scopes.has(kind)) return;
      const resource = await cluster.discovery.findInAnyVersion(object).catch((error) => {
        // The same apply may bring the aggregated API up.
        if (!hasCause(error, "unavailable")) throw error;
      });
      if (resource) scopes.set(kind, resource.isNamespaced);
    }),
  );
  return scopes;
}
