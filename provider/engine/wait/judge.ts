import { isTerminating } from "../../kube/object/identity.ts";
import { expiresByItself } from "../../kube/object/kinds.ts";
import { hasPods } from "../../kube/object/workload.ts";
import { failed, READY, withoutPastDeadline } from "../../kube/status/readiness.ts";
import type { Check } from "../../kube/status/wait-for.ts";
import type { Applied } from "../applied.ts";
import type { Operation } from "../operation.ts";
import { PodWatch } from "./pods.ts";
import { hasVanished, judgeVanished } from "./vanished.ts";
import type { Judge } from "./wait.ts";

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
