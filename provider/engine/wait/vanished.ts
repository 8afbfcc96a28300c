import { setTimeout as sleep } from "node:timers/promises";
import { isTerminating, type KubeObject, type Ref, refOf, uidOf } from "../../kube/object/identity.ts";
import { textAt, withAt } from "../../kube/object/json.ts";
import { expiresByItself } from "../../kube/object/kinds.ts";
import { failed, READY, type Readiness, readinessOf, waiting } from "../../kube/status/readiness.ts";
import type { Check } from "../../kube/status/wait-for.ts";
import { listEvents } from "./pods.ts";
import type { Waiter } from "./wait.ts";

const DELETED = failed("someone deleted it during the wait");
/** The reasons of the events with which the Job controller ends a Job that has failed. */
const JOB_FAILURES = [
  "BackoffLimitExceeded",
  "DeadlineExceeded",
  "PodFailurePolicy",
  "FailedIndexes",
  "MaxFailedIndexesExceeded",
];
/** A controller sends its events in the background, after it has written the status. */
const EVENT_DELAY_MS = 1000;

export function hasVanished(lastSeen: KubeObject, live: KubeObject | undefined): boolean {
  return live === undefined || isTerminating(live) || uidOf(live) !== uidOf(lastSeen);
}

/** Judges an object that has gone, or is going. Only a Job that the cluster removes can have ended well. */
export async function judgeVanished(
  waiter: Waiter,
  lastSeen: KubeObject,
  live: KubeObject | undefined,
  check: Check,
): Promise<Readiness> {
  if (!expiresByItself(lastSeen)) return DELETED;
  const isStillThere = live !== undefined && uidOf(live) === uidOf(lastSeen);
  const final = isStillThere ? live : await waiter.race(waiter.cluster.readFinalState(lastSeen)).catch(() => undefined);
  if (final === undefined) return judgeByEvents(waiter, lastSeen);

  const job = withAt(final, ["metadata", "deletionTimestamp"], undefined) as KubeObject;
  const outcome = readinessOf(job);
  if (check(job).state === "ready" || outcome.state === "ready") return READY;
  return outcome.state === "failed" ? removedAfter(outcome.reason) : DELETED;
}

export function warnOfUnknownOutcome({ warnings }: Waiter, ref: Ref): void {
  warnings.add(
    ref,
    "has gone, and whether it succeeded is not known",
    "The cluster removed it between two reads. It counts as done, and will not run again. Raise its ttlSecondsAfterFinished, or allow these credentials to watch Jobs or to list events.",
  );
}

/** For credentials that may not watch. Events outlive their object. */
async function judgeByEvents(waiter: Waiter, job: KubeObject): Promise<Readiness> {
  await waiter.race(sleep(EVENT_DELAY_MS));
  const events = await listEvents(waiter, refOf(job).namespace, `involvedObject.uid=${uidOf(job)}`);
  const failure = events.find((event) => JOB_FAILURES.includes(textAt(event, "reason") ?? ""));
  if (failure) return removedAfter(`${failure.reason}: ${failure.message}`);
  if (events.some(({ reason }) => reason === "Completed")) return READY;
  if (waiter.signal.aborted) return waiting("it has gone, and whether it succeeded is not known");
  warnOfUnknownOutcome(waiter, refOf(job));
  return READY;
}

function removedAfter(reason: string): Readiness {
  return failed(`${reason}. Its pods go with it: raise ttlSecondsAfterFinished to see their logs`);
}
