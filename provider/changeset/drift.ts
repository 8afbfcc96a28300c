import type { Fingerprint } from "../inventory/entry.ts";
import { valuesAtDeclaredPaths, withDrift } from "../kube/fields/compare.ts";
import { fieldChanges } from "../kube/fields/field-changes.ts";
import { withLiveFields, withoutFields } from "../kube/fields/ignored.ts";
import { type KubeObject, resourceVersionOf, withIdentityOf } from "../kube/object/identity.ts";
import { digestOf, equal, objectAt } from "../kube/object/json.ts";
import { CRD, isBuiltIn, isKind } from "../kube/object/kinds.ts";
import { lastAppliedOf, lastAppliedTextOf } from "../kube/object/last-applied.ts";
import { marksOf } from "../kube/object/marks.ts";
import { declaredPartOf } from "../kube/object/server-fields.ts";
import { spelledAs, storedFormOf } from "../kube/parse/declared.ts";
import { declaresSame } from "./desired.ts";
import type { ApplyOptions } from "./options.ts";
import { type Subject, unmanagedPathsOf } from "./request.ts";

/** While its digest stays the same, the object has not drifted. */
export function fingerprintOf(subject: Subject, live: KubeObject, options: ApplyOptions): Fingerprint {
  const paths = unmanagedPathsOf(subject, options);
  const { status: _status, ...declared } = withoutFields(storedFormOf(subject.object, subject.ref.namespace), paths);
  const values = valuesAtDeclaredPaths(declared, withoutFields(declaredPartOf(live), paths));
  return {
    resourceVersion: resourceVersionOf(live),
    digest: digestOf([values, lastAppliedTextOf(live) ?? null, marksOf(live).app ?? null]),
  };
}

/** The document with the live values that an apply would change. `merged` is the server's word on what it would leave. */
export function withLiveValues(
  subject: Subject,
  live: KubeObject,
  options: ApplyOptions,
  merged?: KubeObject,
): KubeObject {
  const { object, ref } = subject;
  const paths = unmanagedPathsOf(subject, options);
  const declared = storedFormOf(object, ref.namespace);
  const managed = (whole: KubeObject): KubeObject => {
    const { status: _status, ...rest } = withoutFields(declaredPartOf(whole), paths);
    return rest as KubeObject;
  };
  const previous = lastAppliedOf(live);
  const found = withDrift(managed(declared), managed(live), {
    merged: merged && { value: managed(merged) },
    previous: previous && managed(storedFormOf(previous, ref.namespace)),
    replacesLists: !isBuiltIn(ref),
  });
  if (equal(found, managed(declared))) return object;
  const { status } = object;
  const whole = withIdentityOf(declared, { ...objectAt(found), ...(status === undefined ? {} : { status }) });
  return spelledAs(object, withLiveFields(whole, paths, declared, declared));
}

/** Whether a CRD differs because another resource wrote it last. Were that drift, each would undo the other for ever. */
export function isAnotherHoldersCrd({ ref, object }: Subject, live: KubeObject, { owner }: ApplyOptions): boolean {
  const others = Object.entries(marksOf(live).holders ?? {}).filter(([id, hold]) => id !== owner && !hold.isGuest);
  const applied = lastAppliedOf(live);
  return isKind(ref, CRD) && others.length > 0 && !(applied && declaresSame(declaredPartOf(applied), object, ref, []));
}

/** The declared fields that an object lacks just after it was written. Values that the server omits do not count. */
export function droppedFields(subject: Subject, stored: KubeObject, options: ApplyOptions): string[] {
  const found = withLiveValues(subject, stored, options);
  return fieldChanges(found, subject.object).flatMap(({ path, before }) => (before === undefined ? path : []));
}
