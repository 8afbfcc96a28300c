import { checkOfHook, decideHook, goesAfter, type Hook, isOfRun, marksOfHook, runsToEnd } from "../changeset/hooks.ts";
import { deletionOf } from "../changeset/removals.ts";
import { requestFor } from "../changeset/request.ts";
import type { Step } from "../changeset/steps.ts";
import { diagnosticsOf, Problems } from "../diagnostics.ts";
import { formatRef, isTerminating, type KubeObject, refOf } from "../kube/object/identity.ts";
import { holdersOf, marksOf } from "../kube/object/marks.ts";
import type { Operation } from "./operation.ts";
import { readHistory, recordProgress } from "./release.ts";
import { untilGone } from "./wait/gone.ts";
import { judgeOf } from "./wait/judge.ts";
import { waitFor } from "./wait/wait.ts";
import { requireServed } from "./write.ts";

/** Runs hooks one at a time, and stops at the first that fails. */
export async function runHooks(
  operation: Operation,
  { event, hooks }: Extract<Step, { type: "hooks" }>,
): Promise<void> {
  if (event.endsWith("delete") && !(await beginDeleteHooks(operation, event))) return;
  const spent: Hook[] = [];
  const cleanUp = (): Promise<void> => operation.cleanUp((late) => deleteHooks(late, spent.toReversed()));
  for (const hook of hooks) {
    operation.activity = `the ${event} hook ${formatRef(hook.ref)}`;
    try {
      if (!hook.hasRun) await runHook(operation, hook);
    } catch (error) {
      if (goesAfter(hook, "hook-failed")) spent.push(hook);
      await cleanUp().catch(() => {});
      throw new Problems(diagnosticsOf(error).map((one) => ({ ...one, summary: `The ${event} hook ${one.summary}` })));
    }
    if (goesAfter(hook, "hook-succeeded")) spent.push(hook);
    // Once its object is gone, nothing else says that it has run.
    if (runsToEnd(hook.object) && !hook.hasRun) await recordProgress(operation, { event, count: hook.position + 1 });
  }
  // Not sooner: a later hook may need an earlier one, such as its ServiceAccount.
  await deleteHooks(operation, spent.toReversed());
}

/** False if they cannot run. */
async function beginDeleteHooks(operation: Operation, event: string): Promise<boolean> {
  const { namespace: name = "", progress } = operation.release ?? {};
  const ref = { apiVersion: "v1", kind: "Namespace", namespace: "", name };
  // Reading it may be forbidden. The hooks will tell.
  const isGone = await operation.read(ref).then(
    (live) => live === undefined || isTerminating(live),
    () => false,
  );
  if (isGone) operation.warnings.add(ref, `is gone, so the ${event} hooks did not run`, "They need their namespace.");
  else if (progress?.event !== event) await recordProgress(operation, { event, count: 0 });
  return !isGone;
}

async function runHook(operation: Operation, hook: Hook): Promise<void> {
  const tries = { hasWritten: false };
  const made = await operation.attempt(hook.ref, "apply", () => make(operation, hook, tries));
  const check = checkOfHook(hook);
  if (made === undefined || check === undefined) return;
  const judge = judgeOf(operation, { object: hook.object, live: made }, check);
  await waitFor(operation, [{ ref: refOf(made), check: judge, live: made }], "complete");
}

/** One attempt. Returns the object as it is stored, or undefined if it is someone else's. */
async function make(operation: Operation, hook: Hook, tries: { hasWritten: boolean }): Promise<KubeObject | undefined> {
  const { options } = operation;
  const ref = await requireServed(operation, hook.ref);
  let live = await operation.read(ref);
  const change = decideHook(
    hook,
    { live, isRepeat: tries.hasWritten, isOrphan: await isOrphan(operation, live) },
    options,
  );
  if (change.action === "follow") return live;
  if (change.action === "leave") {
    if (holdersOf(live).includes(options.owner)) return undefined;
    const detail =
      "A hook of the chart has its name. To have the hook replace what is nobody's, set take_ownership = true.";
    operation.warnings.add(ref, "was left as it is", detail, change.reason);
    return undefined;
  }
  if (live && change.action === "replace") {
    if (!isTerminating(live)) await operation.delete(deletionOf(live, change.reason, options.deletion.cascade));
    await waitFor(operation, [untilGone(operation.cluster, live)], "gone");
    live = undefined;
  }
  tries.hasWritten = true;
  const subject = { object: hook.object, ref, entry: undefined };
  const request = requestFor(subject, live, { ...options, ignoreFields: [] }, marksOfHook(hook, change, options));
  let stored = live;
  for (const write of [...request.before, request.write ?? [], ...request.after].flat()) {
    stored = await operation.write(write);
  }
  return stored;
}

async function isOrphan(operation: Operation, live: KubeObject | undefined): Promise<boolean> {
  const maker = marksOf(live).hook?.release;
  if (maker === undefined || maker === operation.options.release) return false;
  const [namespace = "", name = ""] = maker.split("/");
  return (await operation.race(readHistory(operation.cluster, { namespace, name })))?.length === 0;
}

async function deleteHooks(operation: Operation, hooks: readonly Hook[]): Promise<void> {
  await operation.attemptEach(hooks, "deleting the hook", async (hook) => {
    const live = await operation.read(hook.ref);
    if (!live || !isOfRun(hook, live)) return;
    await operation.delete(deletionOf(live, "its delete policy says so", operation.options.deletion.cascade));
  });
}
