import { type Cause, ClusterError, hasCause } from "../kubectl/failure.ts";
import { forServerSide } from "../manifest/client-side.ts";
import { isTerminating, type KubeObject, keyOf, refOf, uidOf } from "../manifest/identity.ts";
import { ignoresEverything } from "../manifest/ignored.ts";
import { textAt } from "../manifest/json.ts";
import { expiresByItself, isBuiltIn, isKind, JOB } from "../manifest/kinds.ts";
import { lastAppliedOf, type Marks, marksOf } from "../manifest/marks.ts";
import { readinessOf } from "../manifest/readiness.ts";
import { validationFlagsFor, wasJustAbsent } from "./dry-run.ts";
import { requireRecreation } from "./recreate.ts";
import { untilGone, whatHolds } from "./remove.ts";
import {
  fingerprintOf,
  marksFor,
  priorDocumentOf,
  type Request,
  refuseOthersMember,
  requestFor,
  unmanagedPathsOf,
} from "./request.ts";
import { unlessAborted } from "./retry.ts";
import type { Run } from "./run.ts";
import type { Target } from "./targets.ts";
import { isHeld, sighted, type Tracked } from "./tracked.ts";
import { waitFor } from "./wait.ts";

/** These can end a batch after some of its objects were written. A create that is repeated finds that it "exists". */
const MAY_HAVE_WRITTEN: Cause[] = [
  "cancelled",
  "hung",
  "unreachable",
  "unavailable",
  "unauthorized",
  "setup",
  "exists",
  "other",
];

/** One attempt to bring an object to its declared state. Returns it as it then is. Safe to repeat. */
export async function writeObject(run: Run, target: Target): Promise<KubeObject | undefined> {
  await locate(run, target);
  let live = wasJustAbsent(target.object) && !run.recordOf(target.ref) ? undefined : await run.read(target.ref);
  const { prior } = target;
  if (!live && prior?.expires && !prior.pending && !target.isDocumentChanged) {
    run.track({ ...recordFor(target), uid: prior.uid });
    return undefined;
  }
  if (live && isTerminating(live)) throw new ClusterError("terminating", `It cannot be written: ${whatHolds(live)}.`);
  if (live) refuseOthersMember(target.ref, live, run.policy);
  if (live && isFailedRun(run, target, live)) live = await deleteAndWait(run, live);

  try {
    return await send(run, target, live);
  } catch (error) {
    if (!live || !hasCause(error, "immutable")) throw error;
    await requireRecreation(run.cluster, run.policy, target, live, error);
    return send(run, target, await deleteAndWait(run, live));
  }
}

/** The record of a target, before anything is known of the live object. */
function recordFor({ key, ref, shown, object }: Target): Tracked {
  return { key, ref, shown, document: object, uid: "", expires: expiresByItself(object) || undefined };
}

/** A kind that was not served when the run began may turn out to have no namespace. */
async function locate(run: Run, target: Target): Promise<void> {
  const { discovery } = run.cluster;
  const resource = await unlessAborted(run.signal, discovery.require(target.ref)).catch((error) => {
    if (!hasCause(error, "kind not served")) throw error;
    discovery.forget();
    // No CRD can add to a built-in group.
    throw isBuiltIn(target.ref) ? new ClusterError("invalid", error.detail) : error;
  });
  if (!resource.isNamespaced) target.ref = { ...target.ref, namespace: "" };
}

function isFailedRun(run: Run, { prior, ref }: Target, live: KubeObject): boolean {
  const { owner, adopted } = marksOf(live);
  // Without a record, the mark is that of the resource which this one replaces.
  const wasLeftUnfinished = prior ? prior.pending && isHeld(prior, live, run.policy.owner) : owner;
  // A Job that this run has started, and that fails at once, is not started again.
  const isFirstAttempt = run.recordOf(ref)?.uid === prior?.uid;
  return (
    isKind(ref, JOB) && Boolean(wasLeftUnfinished) && !adopted && isFirstAttempt && readinessOf(live).state === "failed"
  );
}

async function deleteAndWait(run: Run, live: KubeObject): Promise<undefined> {
  await run.cluster.commands.delete(refOf(live), run.policy.cascade, run.signal);
  const record = run.recordOf(refOf(live));
  if (record) run.track({ ...record, pending: "not written" });
  await waitFor(run, [untilGone(live)], "gone");
  return undefined;
}

async function send(run: Run, target: Target, live: KubeObject | undefined): Promise<KubeObject | undefined> {
  const { policy } = run;
  const marks = marksFor(target.prior, live, policy);
  const request = requestFor(target, live, marks, policy);
  const written = { ...recordFor(target), serverSide: request.isForced || undefined };

  // If the answer is lost, the object may have been written all the same.
  const before = run.recordOf(target.ref);
  run.track({ ...(before ?? written), absent: undefined, pending: "not written" });
  let stored = live;
  if (!live || !ignoresEverything(unmanagedPathsOf(target, policy))) {
    try {
      if (live) await prepareMerge(run, target, live, request);
      const flags = validationFlagsFor(target.object);
      stored = await run.cluster.commands[live ? "apply" : "create"](request.object, request.mode, run.signal, flags);
    } catch (error) {
      if (before && !hasCause(error, ...MAY_HAVE_WRITTEN)) run.track(before);
      throw error;
    }
  }
  run.track({ ...written, uid: live ? uidOf(live) : "", adopted: marks.adopted, pending: "not written" });

  const result = await ensureMarks(run, target, stored ?? (await run.read(target.ref)), marks);
  if (result === undefined && !written.expires)
    throw new ClusterError("conflict", "It vanished as soon as it was written.");
  // Applying to a terminating object succeeds, and the object then goes.
  if (result && isTerminating(result) && !written.expires) throw new ClusterError("terminating", whatHolds(result));
  const observed = result && {
    ...sighted(written, result, policy.owner),
    version: textAt(result.metadata, "resourceVersion"),
    seen: fingerprintOf(target, result, policy),
  };
  run.track(observed ?? written);
  return result;
}

/** Tells kubectl what was declared before, where the object does not, or fields that have left would stay. */
async function prepareMerge(run: Run, target: Target, live: KubeObject, { mode, isForced }: Request): Promise<void> {
  const lastApplied = lastAppliedOf(live);
  const previous = priorDocumentOf(target);
  if (!mode.serverSide && !lastApplied && previous) await run.cluster.commands.setLastApplied(previous, run.signal);
  // kubectl finds the fields to hand over by the annotation, which the server drops once it is too large.
  if (isForced && lastApplied && !target.prior?.serverSide && keyOf(refOf(lastApplied)) === keyOf(target.ref)) {
    const request = requestFor({ ...target, object: lastApplied }, live, marksOf(live), run.policy);
    await run.cluster.commands.apply(forServerSide(request.object), mode, run.signal).catch((error) => {
      if (!hasCause(error, "invalid", "immutable", "unknown field")) throw error;
    });
  }
}

/** Apply cannot remove a mark that somebody else set, and is not run at all on an object that is left to others. */
async function ensureMarks(
  run: Run,
  { ref }: Target,
  live: KubeObject | undefined,
  marks: Marks,
): Promise<KubeObject | undefined> {
  const found = marksOf(live);
  if (!live || (found.owner === marks.owner && found.adopted === Boolean(marks.adopted) && found.app === marks.app))
    return live;
  await run.cluster.commands.changeMarks(ref, found, marks, run.signal);
  return run.read(ref);
}
