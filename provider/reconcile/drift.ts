import type { Cluster } from "../kubectl/cluster.ts";
import type { Verdict } from "../kubectl/diff.ts";
import { withDrift } from "../manifest/compare.ts";
import { spelledAs, storedFormOf } from "../manifest/declared.ts";
import { type KubeObject, keyOf, withIdentityOf } from "../manifest/identity.ts";
import { withLiveFields, withoutFields } from "../manifest/ignored.ts";
import { equal, objectAt } from "../manifest/json.ts";
import { isBuiltIn, isKind } from "../manifest/kinds.ts";
import { lastAppliedOf, marksOf } from "../manifest/marks.ts";
import { declaredPartOf } from "../manifest/server-fields.ts";
import { appIdOf } from "./app-parent.ts";
import type { Policy } from "./policy.ts";
import { requestFor, type Subject, unmanagedPathsOf } from "./request.ts";
import type { Tracked } from "./tracked.ts";

export interface Suspect extends Subject {
  prior: Tracked;
  live: KubeObject;
}

/** For each suspect that has drifted, its document with the live values. kubectl diff decides wherever it can. */
export async function confirmDrift(
  cluster: Cluster,
  policy: Policy,
  suspects: readonly Suspect[],
): Promise<Map<Suspect, KubeObject>> {
  // An object that this provider has never written is no suspect if it plainly matches.
  const doubtful = suspects.filter(
    (one) => one.prior.seen !== undefined || !equal(withLiveValues(one, policy), one.object),
  );
  const verdicts = new Map<string, Verdict>();
  const requests = doubtful.map((suspect) => requestFor(suspect, suspect.live, marksOf(suspect.live), policy));
  await Promise.all(
    [false, true].map(async (serverSide) => {
      const objects = requests.filter(({ mode }) => mode.serverSide === serverSide).map(({ object }) => object);
      // A conflict is drift too, and must not stop the diff.
      const mode = { serverSide, forceConflicts: true, fieldManager: policy.fieldManager };
      for (const [key, verdict] of await cluster.diff(objects, mode)) verdicts.set(key, verdict);
    }),
  );

  const drifted = new Map<Suspect, KubeObject>();
  for (const suspect of doubtful) {
    const verdict = verdicts.get(keyOf(suspect.ref));
    if (verdict?.differs === false) continue;
    // diff masks a Secret's values.
    const document = withLiveValues(suspect, policy, isKind(suspect.ref, "secret") ? undefined : verdict?.merged);
    if (verdict?.differs || !equal(document, suspect.object)) drifted.set(suspect, document);
  }
  return drifted;
}

/** Whether a member has lost its application's label. One that another resource has taken over is only a warning. */
export function hasLeftApp({ standing, imported }: Tracked, live: KubeObject, { app }: Policy): boolean {
  return app !== undefined && standing !== "foreign" && !imported && marksOf(live).app !== appIdOf(app);
}

/** The document with the live values that an apply would change. */
export function withLiveValues(suspect: Suspect, policy: Policy, merged?: KubeObject): KubeObject {
  const { object, ref, live } = suspect;
  const paths = unmanagedPathsOf(suspect, policy);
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
