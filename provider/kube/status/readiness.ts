import { groupKindOf, isTerminating, type KubeObject } from "../object/identity.ts";
import { at, equal, type Json, listAt, textAt, withAt } from "../object/json.ts";
import { API_SERVICE, CRD, JOB } from "../object/kinds.ts";

export type Readiness = { state: "ready" } | { state: "waiting" | "failed"; reason: string };
export type ReadinessRule = (live: KubeObject) => Readiness;

export const READY: Readiness = { state: "ready" };
export const waiting = (reason: string): Readiness => ({ state: "waiting", reason });
export const failed = (reason: string): Readiness => ({ state: "failed", reason });
export const NOT_OBSERVED: Readiness = waiting("its controller has not seen this change");

const RULES = new Map<string, ReadinessRule>([
  ["deployment.apps", deployment],
  ["statefulset.apps", statefulSet],
  ["daemonset.apps", daemonSet],
  ["replicaset.apps", replicaSet],
  ["replicationcontroller", replicaSet],
  [JOB, job],
  ["pod", pod],
  [CRD, definition],
  [API_SERVICE, apiService],
  // An address or a volume may come only once something uses it.
  ["service", () => READY],
  ["persistentvolumeclaim", () => READY],
]);

/** As `kubectl rollout status` and kstatus judge. A custom resource with no status yet looks ready: see `mayAwaitOperator`. */
export function readinessOf(live: KubeObject): Readiness {
  if (isTerminating(live)) return waiting("it is being deleted");
  // Until the controller catches up, status describes the previous spec.
  if (isStale(live, at(live, "status"))) return NOT_OBSERVED;
  return (RULES.get(groupKindOf(live)) ?? fromConditions)(live);
}

/**
 * A Deployment that goes back to an earlier ReplicaSet keeps the exceeded deadline of the rollout before, until it has
 * made progress. `written` is the object as the write returned it.
 */
export function withoutPastDeadline(live: KubeObject, written: KubeObject | undefined): KubeObject {
  const progress = conditionOf(live, "Progressing");
  if (!written || !isStale(written, written.status) || !hasExceededDeadline(live)) return live;
  if (!equal(progress, conditionOf(written, "Progressing"))) return live;
  const others = listAt(live, "status", "conditions").filter((condition) => condition !== progress);
  return withAt(live, ["status", "conditions"], others) as KubeObject;
}

export function conditionOf(live: KubeObject, type: string): Json | undefined {
  return listAt(live, "status", "conditions").find(
    (entry) => textAt(entry, "type")?.toLowerCase() === type.toLowerCase(),
  );
}

/** Whether a status or a condition was written for an earlier generation. */
export function isStale(live: KubeObject, report: Json | undefined): boolean {
  return Number(at(report, "observedGeneration") ?? Number.NaN) < Number(at(live, "metadata", "generation"));
}

export function describeCondition(condition: Json | undefined): string {
  const why = [textAt(condition, "reason"), textAt(condition, "message")].filter(Boolean).join(": ");
  return `${textAt(condition, "type")} is ${textAt(condition, "status")}${why && ` (${why})`}`;
}

function conditionIs(live: KubeObject, type: string, status: string): Json | undefined {
  const condition = conditionOf(live, type);
  return textAt(condition, "status") === status ? condition : undefined;
}

function count(live: KubeObject, field: string): number {
  return Number(at(live, "status", field) ?? 0);
}

function wantedReplicas(live: KubeObject): number {
  return Number(at(live, "spec", "replicas") ?? 1);
}

/** The first of some status counts that is short of `wanted`. */
function shortfall(live: KubeObject, wanted: number, fields: Record<string, string>): Readiness | undefined {
  const [field, word] = Object.entries(fields).find(([name]) => count(live, name) < wanted) ?? [];
  return field === undefined ? undefined : waiting(`${count(live, field)} of ${wanted} replicas are ${word}`);
}

function surplus(live: KubeObject): Readiness | undefined {
  const extra = count(live, "replicas") - wantedReplicas(live);
  if (extra <= 0) return undefined;
  // Old pods stay, and count as available, for as long as their successors are not.
  const unavailable = count(live, "unavailableReplicas");
  return waiting(
    unavailable > 0
      ? `${unavailable} of ${count(live, "replicas")} replicas are not available`
      : `${extra} old replicas have not ended`,
  );
}

/** A workload's counts start at zero, which can pass for a finished rollout. */
function unseen(live: KubeObject): Readiness | undefined {
  return count(live, "observedGeneration") === 0 ? waiting("its controller has not seen it") : undefined;
}

function hasExceededDeadline(live: KubeObject): boolean {
  return textAt(conditionOf(live, "Progressing"), "reason") === "ProgressDeadlineExceeded";
}

function fromConditions(live: KubeObject): Readiness {
  const stalled = conditionIs(live, "Stalled", "True");
  if (stalled && !isStale(live, stalled)) return failed(describeCondition(stalled));
  const ready = conditionOf(live, "Ready");
  if (isStale(live, ready)) return NOT_OBSERVED;
  const blocker = conditionIs(live, "Reconciling", "True") ?? (textAt(ready, "status") === "True" ? undefined : ready);
  return blocker ? waiting(describeCondition(blocker)) : READY;
}

function deployment(live: KubeObject): Readiness {
  if (hasExceededDeadline(live)) return failed(describeCondition(conditionOf(live, "Progressing")));
  // A paused rollout never finishes.
  if (at(live, "spec", "paused") === true) return READY;
  const unavailable = conditionIs(live, "Available", "False");
  return (
    shortfall(live, wantedReplicas(live), { updatedReplicas: "updated", availableReplicas: "available" }) ??
    surplus(live) ??
    unseen(live) ??
    (unavailable ? waiting(describeCondition(unavailable)) : READY)
  );
}

function statefulSet(live: KubeObject): Readiness {
  if (at(live, "spec", "updateStrategy", "type") === "OnDelete") return READY;
  const partition = at(live, "spec", "updateStrategy", "rollingUpdate", "partition");
  const isSettled =
    partition !== undefined || at(live, "status", "currentRevision") === at(live, "status", "updateRevision");
  return (
    shortfall(live, wantedReplicas(live), { readyReplicas: "ready" }) ??
    surplus(live) ??
    // The two revisions are the same all the way back to the current one, so only the count tells.
    shortfall(live, wantedReplicas(live) - Number(partition ?? 0), { updatedReplicas: "updated" }) ??
    unseen(live) ??
    (isSettled ? READY : waiting("its new revision is not current yet"))
  );
}

function daemonSet(live: KubeObject): Readiness {
  if (at(live, "spec", "updateStrategy", "type") === "OnDelete") return unseen(live) ?? READY;
  const fields = { updatedNumberScheduled: "updated", numberAvailable: "available" };
  return unseen(live) ?? shortfall(live, count(live, "desiredNumberScheduled"), fields) ?? READY;
}

function replicaSet(live: KubeObject): Readiness {
  const refusal = conditionIs(live, "ReplicaFailure", "True");
  return (
    shortfall(live, wantedReplicas(live), { availableReplicas: "available" }) ??
    surplus(live) ??
    (refusal ? waiting(describeCondition(refusal)) : READY)
  );
}

function job(live: KubeObject): Readiness {
  const failure = conditionIs(live, "Failed", "True");
  if (failure) return failed(describeCondition(failure));
  if (conditionIs(live, "Complete", "True") || at(live, "spec", "suspend") === true) return READY;
  return waiting(`it has not completed (${count(live, "active")} pods active, ${count(live, "failed")} failed)`);
}

function pod(live: KubeObject): Readiness {
  const phase = textAt(live, "status", "phase");
  if (phase === "Failed") return failed(textAt(live, "status", "message") ?? "its phase is Failed");
  if (phase === "Succeeded" || conditionIs(live, "Ready", "True")) return READY;
  const [cause] = listAt(live, "status", "containerStatuses").flatMap(
    (container) => textAt(container, "state", "waiting", "reason") ?? [],
  );
  return waiting(`its phase is ${phase ?? "unknown"}${cause ? ` (${cause})` : ""}`);
}

function apiService(live: KubeObject): Readiness {
  const available = conditionOf(live, "Available");
  if (available === undefined) return waiting("the API server has not checked it yet");
  return textAt(available, "status") === "True" ? READY : waiting(describeCondition(available));
}

function definition(live: KubeObject): Readiness {
  const conflict = conditionIs(live, "NamesAccepted", "False");
  if (conflict) return failed(describeCondition(conflict));
  return conditionIs(live, "Established", "True") ? READY : waiting("it is not established");
}
