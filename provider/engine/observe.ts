import { isOthersMember } from "../changeset/access.ts";
import { declaresReplicas, HPA, scaledBy } from "../changeset/autoscaling.ts";
import { needsPruneConsent, type PrunedFields } from "../changeset/consent.ts";
import { isSucceededBy } from "../changeset/marks.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { previousOf, unmanagedPathsOf } from "../changeset/request.ts";
import type { Intent, Observation } from "../changeset/writes.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { hasCause } from "../cluster/error.ts";
import { withLiveFields } from "../kube/fields/ignored.ts";
import { narrowingsOf, prunedFieldsOf } from "../kube/fields/pruning.ts";
import { type KubeObject, keyOf, type Ref, refOf } from "../kube/object/identity.ts";
import { textAt } from "../kube/object/json.ts";
import { CRD, isKind } from "../kube/object/kinds.ts";
import { holdersOf, marksOf } from "../kube/object/marks.ts";
import type { ClusterContext } from "./context.ts";
import { applicationWithId } from "./members.ts";

/** Reads a declared object, and whatever else the changeset needs to know in its case. */
export async function observeDeclared(
  { cluster, run }: ClusterContext,
  intent: Intent,
  options: ApplyOptions,
  purpose?: "plan",
): Promise<Observation> {
  const live = await cluster.get(intent.ref, { purpose });
  if (live === undefined) return { live };
  const holders = holdersOf(live);
  const { app = "", holders: holds = {} } = marksOf(live);
  const isPredecessor = (id: string): boolean =>
    run.failedCreates.has(id) || (id !== options.owner && !holds[id]?.isMember && isSucceededBy(options, live, id));
  const leavers = run.leaversOf(intent.ref);
  return {
    live,
    isResumed: holders.length > 0 && holders.every(isPredecessor),
    isBeingLeft: purpose === "plan" && leavers.size > 0 && holders.every((id) => leavers.has(id)),
    isAutoscaled:
      dropsReplicas(intent, live) && (intent.hasDeclaredAutoscaler || (await hasAutoscaler(cluster, intent))),
    prunedFields: await prunedFieldsIn(cluster, intent, live, options),
    application: isOthersMember(live, options)
      ? await applicationWithId(cluster, app, intent.ref.namespace)
      : undefined,
  };
}

/** Lists a CRD's objects only if its schema narrows, and there is no consent to that. */
async function prunedFieldsIn(
  cluster: Cluster,
  intent: Intent,
  live: KubeObject,
  options: ApplyOptions,
): Promise<PrunedFields | undefined> {
  if (!isKind(live, CRD) || !needsPruneConsent(intent.ref, options.deletion)) return undefined;
  const next = withLiveFields(intent.object, unmanagedPathsOf(intent, options), live, live);
  const [kind = "", plural = ""] = ["kind", "plural"].map((name) => textAt(live, "spec", "names", name));
  const isNamespaced = textAt(live, "spec", "scope") === "Namespaced";
  const holders = new Map<string, Map<string, Ref>>();
  try {
    for (const narrowing of narrowingsOf(live, next)) {
      const apiVersion = `${textAt(live, "spec", "group")}/${narrowing.version}`;
      for (const object of await cluster.list({ apiVersion, kind, plural, isNamespaced }, "", {})) {
        const ref = refOf(object);
        for (const field of prunedFieldsOf(object, narrowing)) {
          holders.set(field, (holders.get(field) ?? new Map()).set(keyOf(ref), ref));
        }
      }
    }
  } catch (error) {
    if (hasCause(error, "forbidden")) return "forbidden";
    throw error;
  }
  return new Map([...holders].map(([field, refs]) => [field, [...refs.values()]]));
}

function dropsReplicas(intent: Intent, live: KubeObject): boolean {
  const previous = [previousOf(intent, live), intent.entry?.document];
  return declaresReplicas(live) && previous.some(declaresReplicas) && !declaresReplicas(intent.object);
}

async function hasAutoscaler(cluster: Cluster, { ref }: Intent): Promise<boolean> {
  try {
    const resource = await cluster.findKind(HPA);
    const autoscalers = resource ? await cluster.list(resource, ref.namespace, {}) : [];
    return scaledBy(autoscalers.map((object) => ({ object, ref: refOf(object) }))).has(keyOf(ref));
  } catch (error) {
    // When in doubt, no pod is ended.
    if (hasCause(error, "forbidden")) return true;
    throw error;
  }
}
