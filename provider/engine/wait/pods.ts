import type { ApiResource } from "../../cluster/cluster.ts";
import { hasCause } from "../../cluster/error.ts";
import { type KubeObject, refOf, uidOf } from "../../kube/object/identity.ts";
import { isKind } from "../../kube/object/kinds.ts";
import {
  DEPLOYMENT,
  labelSelectorOf,
  podsAwaitingReplacement,
  podsOfNewRevision,
  podsWithImagesOf,
} from "../../kube/object/workload.ts";
import { needsEvents, type Trouble, trendOf, troublesOf } from "../../kube/status/pod-trouble.ts";
import { isStale } from "../../kube/status/readiness.ts";
import type { Deadline } from "../operation.ts";

/** What reading takes: a cluster, and a limit in time. */
export type Reading = Pick<Deadline, "cluster" | "race">;

/** What is wrong with a workload's pods. */
export interface Survey {
  troubles: Trouble[];
  /** Those of old pods that keep a StatefulSet from going on. They are among `troubles`. */
  blockers: Trouble[];
  /** Pods of an earlier revision with the same images may be among them. */
  isGuess: boolean;
}

const FIRST_LOOK_MS = 1000;
const LOOK_EVERY_MS = 2000;

const builtIn = (apiVersion: string, kind: string): ApiResource => ({
  apiVersion,
  kind,
  plural: `${kind.toLowerCase()}s`,
  isNamespaced: true,
});
const PODS = builtIn("v1", "Pod");
const REPLICA_SETS = builtIn("apps/v1", "ReplicaSet");
const EVENTS = builtIn("v1", "Event");

export function listEvents(reading: Reading, namespace: string, fieldSelector: string): Promise<KubeObject[]> {
  // Events only help to explain, and reading them may be forbidden.
  return reading.race(reading.cluster.list(EVENTS, namespace || "default", { fieldSelector })).catch(() => []);
}

/** Throws if the pods cannot be listed. */
export async function surveyPods(reading: Reading, workload: KubeObject): Promise<Survey> {
  const list = (resource: ApiResource): Promise<KubeObject[]> =>
    reading.race(
      reading.cluster.list(resource, refOf(workload).namespace, { labelSelector: labelSelectorOf(workload) }),
    );
  // Until the controller has seen the change, the old revision passes for the new one.
  const all = isKind(workload, "pod") ? [workload] : isStale(workload, workload.status) ? [] : await list(PODS);
  const pods = all.filter((pod) => troublesOf(pod).length > 0);
  if (pods.length === 0) return { troubles: [], blockers: [], isGuess: false };

  const replicaSets = isKind(workload, DEPLOYMENT) ? await list(REPLICA_SETS).catch(unlessForbidden) : [];
  const current = replicaSets ? podsOfNewRevision(workload, pods, replicaSets) : podsWithImagesOf(workload, pods);
  const blockers = podsAwaitingReplacement(workload, pods).flatMap(troublesOf);
  return { troubles: [...current.flatMap(troublesOf), ...blockers], blockers, isGuess: !replicaSets };
}

/** Follows one workload's pods through a wait, to end it early. */
export class PodWatch {
  /** What was wrong with the pods at the last look. */
  causes: string[] = [];
  /** When each pod was first seen in trouble, by this machine's clock: the node's may differ. */
  private since = new Map<string, number>();
  private nextLookAt = Date.now() + FIRST_LOOK_MS;

  constructor(private readonly failAfterMs = Number.POSITIVE_INFINITY) {}

  /** Why the workload has failed, if it has. */
  async verdict(reading: Reading, workload: KubeObject): Promise<string | undefined> {
    const now = Date.now();
    if (now < this.nextLookAt) return undefined;
    const survey = await surveyPods(reading, workload).catch((error: Error) => error);
    // With many workloads the lists queue up, and each then looks less often.
    const pauseMs = Math.max(LOOK_EVERY_MS, 10 * (Date.now() - now));
    this.nextLookAt = hasCause(survey, "forbidden") ? Number.POSITIVE_INFINITY : now + pauseMs;
    if (survey instanceof Error) return undefined;
    this.causes = [...new Set(survey.troubles.map(({ cause }) => cause))].sort();
    if (survey.troubles.some(({ outlook }) => outlook === "hopeless")) return "a pod can never start";
    if (survey.isGuess || this.failAfterMs === Number.POSITIVE_INFINITY) return undefined;

    const trends = await Promise.all(
      survey.troubles.map(async (trouble) =>
        trendOf(trouble, needsEvents(trouble) ? await eventsOf(reading, trouble) : []),
      ),
    );
    const pods = survey.troubles.map(({ pod }) => pod);
    const failing = pods.filter((_, index) => trends[index] === "failing");
    const timed = pods.filter((_, index) => trends[index] !== "none");
    this.since = new Map(timed.map(uidOf).map((uid) => [uid, this.since.get(uid) ?? now]));
    const isOverdue = failing.some((pod) => now - (this.since.get(uidOf(pod)) ?? now) >= this.failAfterMs);
    return isOverdue ? `a pod has been failing for ${this.failAfterMs / 1000}s (fail_after)` : undefined;
  }
}

function eventsOf(reading: Reading, { pod }: Trouble): Promise<KubeObject[]> {
  return listEvents(reading, refOf(pod).namespace, `involvedObject.uid=${uidOf(pod)}`);
}

function unlessForbidden(error: unknown): undefined {
  if (!hasCause(error, "forbidden")) throw error;
}
