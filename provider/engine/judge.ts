import { isTerminating, type KubeObject } from "../manifest/identity.ts";
import { expiresByItself } from "../manifest/kinds.ts";
import { failed, READY, type Readiness, withoutPastDeadline } from "../manifest/readiness.ts";
import type { Check } from "../manifest/wait-for.ts";
import { hasPods } from "../manifest/workload.ts";
import type { Operation } from "./operation.ts";
import { PodWatch } from "./pods.ts";
import { hasVanished, judgeVanished } from "./vanished.ts";
import type { Applied } from "./write.ts";

/** As a `Check`, but it may ask the cluster, and remember earlier polls. */
export type Judge = (live: KubeObject | undefined) => Readiness | Promise<Readiness>;

/** Follows one of a resource's own objects through a wait. Beyond `check`, it fails what waiting cannot cure. */
export function judgeOf(operation: Operation, { object, live: written }: Applied, check: Check): Judge {
  // wait_for = "delete"
  if (check(undefined).state === "ready") return check;
  const pods = new PodWatch(operation.options.failAfterMs);
  let lastSeen = written;
  return async (live) => {
    if (lastSeen && hasVanished(lastSeen, live)) return judgeVanished(operation, lastSeen, live, check);
    // It finished before this wait began.
    if (expiresByItself(object) && (live === undefined || isTerminating(live))) return READY;
    if (live === undefined) return check(live);
    lastSeen = live;
    const readiness = check(withoutPastDeadline(live, written));
    const verdict = readiness.state === "waiting" && hasPods(live) && (await pods.verdict(operation, live));
    return verdict ? failed(`${readiness.reason}, and ${verdict}`) : readiness;
  };
}
