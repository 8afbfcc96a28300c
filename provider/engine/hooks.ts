import { contentsOf } from "../changeset/consent.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { requestFor } from "../changeset/request.ts";
import { hasCause } from "../cluster/error.ts";
import { diagnosticsOf, Problem, Problems } from "../diagnostics.ts";
import { formatRef, isTerminating, type KubeObject, type Ref, refOf } from "../manifest/identity.ts";
import { at, textAt, withAt } from "../manifest/json.ts";
import { CRD, expiresByItself, isKind, JOB } from "../manifest/kinds.ts";
import { marksOf } from "../manifest/marks.ts";
import { READY, waiting } from "../manifest/readiness.ts";
import { anySelects } from "../manifest/selector.ts";
import { type Check, checkReady } from "../manifest/wait-for.ts";
import { forEachObject } from "./failures.ts";
import { Deadline } from "./operation.ts";
import { deletionOf, untilGone } from "./remove.ts";
import { waitFor } from "./wait.ts";

/** An object that is made at one moment of a release, and is in no inventory. */
export interface Hook {
  object: KubeObject;
  /** When it is deleted: before it is made again, and after each outcome. */
  deletion: { before: boolean; succeeded: boolean; failed: boolean };
}

interface Started extends Hook {
  ref: Ref;
}

/** A Job that went sooner could end unseen between two polls, and its failure with it. */
const SHORTEST_TTL_SECONDS = 10;
const CLEAN_UP_MS = 15_000;

/** Runs hooks one at a time, and stops at the first that fails. `event` names them in errors. */
export async function runHooks(
  deadline: Deadline,
  options: ApplyOptions,
  event: string,
  hooks: readonly Hook[],
): Promise<void> {
  const spent: Started[] = [];
  try {
    for (const hook of hooks.map(lastingLongEnough)) await runHook(deadline, options, hook, spent);
  } catch (error) {
    const prefix = `The ${event} hook `;
    await deleteAll(deadline, options, spent).catch(() => {});
    throw new Problems(diagnosticsOf(error).map((one) => ({ ...one, summary: prefix + one.summary })));
  }
  // Not sooner: a later hook may need an earlier one, such as its ServiceAccount.
  await deleteAll(deadline, options, spent);
}

/** Makes a namespace that hooks and objects need, and that no resource holds. Returns whether it was missing. */
export async function createNamespace(deadline: Deadline, options: ApplyOptions, name: string): Promise<boolean> {
  const object = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { name } } };
  const [wasMissing] = await attempt(deadline, refOf(object), async () => {
    const live = await deadline.read(refOf(object)).catch((error) => {
      // Whoever may not even read it cannot create it, but may well work in it.
      if (hasCause(error, "forbidden")) return object;
      throw error;
    });
    if (live && isTerminating(live)) await waitFor(deadline, [untilGone(live)], "gone");
    else if (live) return false;
    await deadline.write({ verb: "create", object, mode: options.mode });
    return true;
  });
  return Boolean(wasMissing);
}

async function runHook(deadline: Deadline, options: ApplyOptions, hook: Hook, spent: Started[]): Promise<void> {
  const written = refOf(hook.object);
  const [made] = await attempt(deadline, written, () => make(deadline, options, hook));
  if (made === undefined) return;
  const started = { ...hook, ref: refOf(made) };
  try {
    const check = checkOf(hook.object);
    if (check) await waitFor(deadline, [{ ref: started.ref, check, live: made }], "complete");
    if (isKind(made, CRD)) deadline.cluster.forgetKinds();
    if (hook.deletion.succeeded) spent.push(started);
  } catch (error) {
    if (hook.deletion.failed) spent.push(started);
    throw error;
  }
}

/** One attempt. Returns the object as it was stored, or undefined if a resource holds one of that name. */
async function make(deadline: Deadline, options: ApplyOptions, hook: Hook): Promise<KubeObject | undefined> {
  const { object } = hook;
  const { isNamespaced } = await deadline.race(deadline.cluster.requireKind(object)).catch((error) => {
    deadline.cluster.forgetKinds();
    throw error;
  });
  const ref = { ...refOf(object), namespace: isNamespaced ? refOf(object).namespace || (options.namespace ?? "") : "" };
  let live = await deadline.read(ref);
  if (live && marksOf(live).owner !== undefined) {
    if (!runsToEnd(object)) return undefined;
    throw new Problem(`${formatRef(ref)} cannot run`, "A resource of this provider holds an object of that name.");
  }
  if (live && (isTerminating(live) || isInTheWay(hook, ref, options))) {
    await deadline.write(deletionOf(live, options));
    await waitFor(deadline, [untilGone(live)], "gone");
    live = undefined;
  }
  const { write } = requestFor({ object, ref, entry: undefined }, live, { ...options, ignoreFields: [] }, {});
  return (write && (await deadline.write(write))) ?? write?.object;
}

/** Whether what an earlier run has left must go. A Job that was only updated would pass without running. */
function isInTheWay({ object, deletion }: Hook, ref: Ref, options: ApplyOptions): boolean {
  if (contentsOf(ref)) return deletion.before && !isKind(ref, CRD) && anySelects(options.deletion.allowPrune, ref);
  return deletion.before || runsToEnd(object);
}

async function deleteAll({ context, isInterrupted }: Deadline, options: ApplyOptions, hooks: Started[]): Promise<void> {
  if (isInterrupted) return;
  // The hook may have failed because time is up.
  const deadline = new Deadline(context, CLEAN_UP_MS);
  await forEachObject(hooks.filter(({ ref }) => !isKind(ref, CRD)).reverse(), "the hook cannot be deleted", ({ ref }) =>
    deadline.retry(() => deadline.write({ verb: "delete", ref, cascade: options.deletion.cascade })),
  ).finally(() => deadline.close());
}

function attempt<T>(deadline: Deadline, ref: Ref, action: () => Promise<T>): Promise<T[]> {
  return forEachObject(
    [{ ref }],
    () => deadline.describeEnd("apply"),
    () => deadline.retry(action),
  );
}

function runsToEnd(object: KubeObject): boolean {
  return isKind(object, JOB) || isKind(object, "pod");
}

function checkOf(object: KubeObject): Check | undefined {
  if (isKind(object, "pod")) return checkPodEnded;
  if (expiresByItself(object)) return (live) => (live ? checkReady(live) : READY);
  return isKind(object, JOB) || isKind(object, CRD) ? checkReady : undefined;
}

const checkPodEnded: Check = (live) => {
  const phase = textAt(live, "status", "phase") ?? "missing";
  if (phase === "Failed")
    return { state: "failed", reason: textAt(live, "status", "message") ?? "its phase is Failed" };
  return phase === "Succeeded" ? READY : waiting(`its phase is ${phase}`);
};

/** A Job that would go at once is kept until it has been seen, and then deleted. */
function lastingLongEnough(hook: Hook): Hook {
  const path = ["spec", "ttlSecondsAfterFinished"];
  if (!expiresByItself(hook.object) || Number(at(hook.object, ...path)) >= SHORTEST_TTL_SECONDS) return hook;
  const object = withAt(hook.object, path, SHORTEST_TTL_SECONDS) as KubeObject;
  return { object, deletion: { before: true, succeeded: true, failed: true } };
}
