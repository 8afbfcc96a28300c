import { Problem } from "../diagnostics.ts";
import type { ApplyMode } from "../kubectl/commands.ts";
import { forServerSide, needsServerSide } from "../manifest/client-side.ts";
import { valuesAtDeclaredPaths } from "../manifest/compare.ts";
import { storedFormOf } from "../manifest/declared.ts";
import { pathsFor } from "../manifest/fields.ts";
import { annotationOf, formatRef, type KubeObject, type Ref } from "../manifest/identity.ts";
import { filledPathsOf, withLiveFields, withoutFields } from "../manifest/ignored.ts";
import { digestOf } from "../manifest/json.ts";
import { LAST_APPLIED, lastAppliedOf, type Marks, marksOf, withMarks } from "../manifest/marks.ts";
import type { Step } from "../manifest/path.ts";
import { declaredPartOf } from "../manifest/server-fields.ts";
import { appIdOf } from "./app-parent.ts";
import type { Policy } from "./policy.ts";
import { type Tracked, wasAdopted } from "./tracked.ts";

/** What kubectl is given for one object, whether to apply, to try or to diff it. */
export interface Request {
  object: KubeObject;
  mode: ApplyMode;
  /** The object goes server-side without the user having asked. */
  isForced: boolean;
}

export interface Subject {
  object: KubeObject;
  ref: Ref;
  prior: Tracked | undefined;
}

export function requestFor(subject: Subject, live: KubeObject | undefined, marks: Marks, policy: Policy): Request {
  let object = storedFormOf(subject.object, subject.ref.namespace);
  const paths = unmanagedPathsOf(subject, policy);
  if (live && paths.length > 0) {
    // Leaving such a field out would delete it.
    object = withLiveFields(object, paths, declaredPartOf(live), lastAppliedOf(live) ?? priorDocumentOf(subject));
  }
  object = withMarks(object, marks);
  const isForced = !policy.serverSide && (subject.prior?.serverSide || needsServerSide(object, live));
  const serverSide = policy.serverSide || isForced;
  const mode = { serverSide, forceConflicts: isForced || policy.forceConflicts, fieldManager: policy.fieldManager };
  return { object: serverSide ? forServerSide(object) : object, mode, isForced };
}

export function priorDocumentOf({ prior, ref }: Subject): KubeObject | undefined {
  return prior?.document && storedFormOf(prior.document, ref.namespace);
}

/** The fields that the user ignores, and those that controllers fill in. */
export function unmanagedPathsOf({ object, ref }: Subject, policy: Policy): Step[][] {
  return [...pathsFor(policy.ignoreFields, ref), ...filledPathsOf(object)];
}

export function marksFor(prior: Tracked | undefined, live: KubeObject | undefined, policy: Policy): Marks {
  const adopted = live ? wasAdopted(prior, live, policy.owner) : prior?.applyOnly;
  return { owner: policy.owner, adopted, app: policy.app && appIdOf(policy.app) };
}

/** While this stays the same, the object is no suspect. */
export function fingerprintOf(subject: Subject, live: KubeObject, policy: Policy): string {
  const paths = unmanagedPathsOf(subject, policy);
  const { status: _status, ...declared } = withoutFields(storedFormOf(subject.object, subject.ref.namespace), paths);
  const values = valuesAtDeclaredPaths(declared, withoutFields(declaredPartOf(live), paths));
  return digestOf([values, annotationOf(live, LAST_APPLIED) ?? null, marksOf(live).app ?? null]);
}

export function refuseOthersMember(ref: Ref, live: KubeObject, policy: Policy): void {
  const { owner, app } = marksOf(live);
  if (app === undefined || owner === policy.owner || policy.takeOwnership) return;
  if (policy.app && app === appIdOf(policy.app)) return;
  throw new Problem(
    `${formatRef(ref)} belongs to another application`,
    `Name that application in app, or set take_ownership = true to take the object from it. To see which it is, run:\n  kubectl get configmaps -A -l applyset.kubernetes.io/id=${app}`,
  );
}
