import { isTerminating, type KubeObject } from "../../kube/object/identity.ts";
import { expiresByItself } from "../../kube/object/kinds.ts";
import { hasPods } from "../../kube/object/workload.ts";
import { failed, READY, waiting, withoutPastDeadline } from "../../kube/status/readiness.ts";
import { type Check, checkReady } from "../../kube/status/wait-for.ts";
import type { Applied } from "../applied.ts";
import { awaitsOperator } from "./operator.ts";
import { PodWatch } from "./pods.ts";
import { hasVanished, judgeVanished } from "./vanished.ts";
import type { Judge, Waiter } from "./wait.ts";

/** Follows one of a resource's own objects through a wait. Beyond `check`, it fails what waiting cannot cure. */
export function judgeOf(
  waiter: Waiter,
  { object, live: written }: Pick<Applied, "object" | "live">,
  check: Check,
): Judge {
  // wait_for = "delete"
  if (check(undefined).state === "ready") return check;
  const judge = check === checkReady ? judgeReady(waiter) : check;
  const pods = new PodWatch(waiter.options.failAfterMs);
  let lastSeen = written;
  return async (live) => {
    if (lastSeen && hasVanished(lastSeen, live)) return judgeVanished(waiter, lastSeen, live, check);
    // It finished before this wait began.
    if (expiresByItself(object) && (live === undefined || isTerminating(live))) return READY;
    if (live === undefined) return check(live);
    lastSeen = live;
    const readiness = await judge(withoutPastDeadline(live, written));
    if (readiness.state !== "waiting" || !hasPods(live)) return readiness;
    const verdict = await pods.verdict(waiter, live);
    return verdict ? failed(`${readiness.reason}, and ${verdict}`) : { ...readiness, podCauses: pods.causes };
  };
}

/** As `checkReady`, but a custom resource is not ready before its operator has answered. */
export function judgeReady(waiter: Waiter): Judge {
  const remedy = waiter.options.waitFor ? 'give it "none" in wait_for' : "set wait = false";
  return async (live: KubeObject | undefined) => {
    const readiness = checkReady(live);
    if (!live || isTerminating(live) || readiness.state === "failed") return readiness;
    if (!(await awaitsOperator(waiter, live))) return readiness;
    return waiting(`no operator has answered with a Ready condition. Check that its operator runs, or ${remedy}`);
  };
}
