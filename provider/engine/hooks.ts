import { contentsOf } from "../changeset/consent.ts";
import type { ApplyOptions } from "../changeset/options.ts";
import { requestFor } from "../changeset/request.ts";
import { hasCause } from "../cluster/error.ts";
import { diagnosticsOf, Problem, Problems } from "../diagnostics.ts";
import { anySelects } from "../kube/fields/selector.ts";
import { formatRef, isTerminating, type KubeObject, type Ref, refOf, uidOf } from "../kube/object/identity.ts";
import { textAt } from "../kube/object/json.ts";
import { CRD, isKind, JOB } from "../kube/object/kinds.ts";
import { marksOf } from "../kube/object/marks.ts";
import { resolveNamespace } from "../kube/object/namespace.ts";
import { READY, waiting } from "../kube/status/readiness.ts";
import { type Check, checkReady } from "../kube/status/wait-for.ts";
import { forEachObject } from "./failures.ts";
import { Deadline, type Operation } from "./operation.ts";
import { deletionOf } from "./remove.ts";
import { untilGone } from "./wait/gone.ts";
import { judgeOf } from "./wait/judge.ts";
import { waitFor } from "./wait/wait.ts";
import { requireServed } from "./write.ts";

/** An object that is made at one moment of a release, and is in no inventory. */
export interface Hook {
  object: KubeObject;
  /** When it is deleted: before it is made again, and after each outcome. */
  deletion: { before: boolean; succeeded: boolean; failed: boolean };
}

interface Started extends Hook {
  ref: Ref;
  uid: string;
}

const CLEAN_UP_MS = 15_000;

/** Runs hooks one at a time, and stops at the first that fails. `event` names them in errors. */
export async function runHooks(operation: Operation, event: string, hooks: readonly Hook[]): Promise<void> {
  const spent: Started[] = [];
  try {
    for (const hook of hooks) await runHook(operation, hook, spent);
  } catch (error) {
    const prefix = `The ${event} hook `;
    await deleteAll(operation, spent).catch(() => {});
    throw new Problems(diagnosticsOf(error).map((one) => ({ ...one, summary: prefix + one.summary })));
  }
  // Not sooner: a later hook may need an earlier one, such as its ServiceAccount.
  await deleteAll(operation, spent);
}

/** Makes a namespace that hooks and objects need, and that no resource holds. Returns whether it was missing. */
export async function createNamespace(operation: Operation, name: string): Promise<boolean> {
  const object = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { name } } };
  const [wasMissing] = await attempt(operation, refOf(object), async () => {
    const live = await operation.read(refOf(object)).catch((error) => {
      // Whoever may not even read it cannot create it, but may well work in it.
      if (hasCause(error, "forbidden")) return object;
      throw error;
    });
    if (live && isTerminating(live)) await waitFor(operation, [untilGone(operation.cluster, live)], "gone");
    else if (live) return false;
    await operation.write({ verb: "create", object, mode: operation.options.mode });
    return true;
  });
  return Boolean(wasMissing);
}

async function runHook(operation: Operation, hook: Hook, spent: Started[]): Promise<void> {
  const written = refOf(hook.object);
  const [made] = await attempt(operation, written, () => make(operation, hook));
  if (made === undefined) return;
  const started = { ...hook, ref: refOf(made), uid: uidOf(made) };
  try {
    const check = checkOf(hook.object);
    const judge = check && judgeOf(operation, { ...started, live: made }, check);
    if (judge) await waitFor(operation, [{ ref: started.ref, check: judge, live: made }], "complete");
    if (hook.deletion.succeeded) spent.push(started);
  } catch (error) {
    if (hook.deletion.failed) spent.push(started);
    throw error;
  }
}

/** One attempt. Returns the object as it was stored, or undefined if a resource holds one of that name. */
async function make(operation: Operation, hook: Hook): Promise<KubeObject | undefined> {
  const [{ object }, { options }] = [hook, operation];
  const ref = await requireServed(operation, resolveNamespace(refOf(object), { argument: options.namespace }));
  let live = await operation.read(ref);
  if (live && marksOf(live).owner !== undefined) {
    if (!runsToEnd(object)) return undefined;
    throw new Problem(`${formatRef(ref)} cannot run`, "A resource of this provider holds an object of that name.");
  }
  if (live && (isTerminating(live) || isInTheWay(hook, ref, options))) {
    await operation.delete(deletionOf(live, options));
    await waitFor(operation, [untilGone(operation.cluster, live)], "gone");
    live = undefined;
  }
  const request = requestFor({ object, ref, entry: undefined }, live, { ...options, ignoreFields: [] }, {});
  for (const write of request.before) await operation.write(write);
  const stored = request.write && (await operation.write(request.write));
  for (const write of request.after) await operation.write(write);
  return stored ?? operation.read(ref);
}

/** Whether what an earlier run has left must go. A Job that was only updated would pass without running. */
function isInTheWay({ object, deletion }: Hook, ref: Ref, options: ApplyOptions): boolean {
  if (contentsOf(ref)) return deletion.before && !isKind(ref, CRD) && anySelects(options.deletion.allowPrune, ref);
  return deletion.before || runsToEnd(object);
}

async function deleteAll({ context, isInterrupted, options }: Operation, hooks: Started[]): Promise<void> {
  if (isInterrupted) return;
  // The hook may have failed because time is up.
  const deadline = new Deadline(context, CLEAN_UP_MS);
  await forEachObject(
    hooks.filter(({ ref }) => !isKind(ref, CRD)).reverse(),
    "the hook cannot be deleted",
    ({ ref, uid }) => deadline.retry(() => deadline.delete({ ref, uid, cascade: options.deletion.cascade })),
  ).finally(() => deadline.close());
}

function attempt<T>(operation: Operation, ref: Ref, action: () => Promise<T>): Promise<T[]> {
  return forEachObject(
    [{ ref }],
    () => operation.describeEnd("apply"),
    () => operation.retry(action),
  );
}

function runsToEnd(object: KubeObject): boolean {
  return isKind(object, JOB) || isKind(object, "pod");
}

function checkOf(object: KubeObject): Check | undefined {
  if (isKind(object, "pod")) return checkPodEnded;
  return isKind(object, JOB) || isKind(object, CRD) ? checkReady : undefined;
}

const checkPodEnded: Check = (live) => {
  const phase = textAt(live, "status", "phase") ?? "missing";
  if (phase === "Failed")
    return { state: "failed", reason: textAt(live, "status", "message") ?? "its phase is Failed" };
  return phase === "Succeeded" ? READY : waiting(`its phase is ${phase}`);
};
