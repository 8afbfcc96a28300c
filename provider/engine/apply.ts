import type { Changeset } from "../changeset/changeset.ts";
import { hooksIn, type Step } from "../changeset/steps.ts";
import { hasCause } from "../cluster/error.ts";
import { type Diagnostic, diagnosticsOf, Problems } from "../diagnostics.ts";
import { inState } from "../inventory/entry.ts";
import { isOwned, observe } from "../inventory/ownership.ts";
import { formatRef, isTerminating, refOf } from "../kube/object/identity.ts";
import { namesOf } from "../kube/object/warnings.ts";
import { narrowParent, widenParent } from "./application.ts";
import { Cancellation } from "./cancellation.ts";
import { abandon, announce, confirmCreate } from "./holders.ts";
import { runHooks } from "./hooks.ts";
import type { Operation } from "./operation.ts";
import { deleteRecords, recordProgress, recordRevision } from "./release.ts";
import { removeObjects } from "./remove.ts";
import { untilGone } from "./wait/gone.ts";
import { waitFor } from "./wait/wait.ts";
import { Writes } from "./writes.ts";

const LAST_LOOK_MS = 3000;

/** Carries a changeset out, step by step. However it ends, the operation's inventory says what exists. */
export async function carryOut(operation: Operation, changeset: Changeset): Promise<void> {
  const { goal, steps, stepsAfterFailure } = changeset;
  operation.options = goal.options;
  operation.release = goal.release;
  const writes = new Writes(operation, changeset);
  for (const [index, step] of steps.entries()) {
    try {
      await run(operation, step, writes);
    } catch (error) {
      writes.recordDebts();
      await checkUnconfirmedWrites(operation);
      const errors = diagnosticsOf(error);
      for (const last of stepsAfterFailure) {
        await operation.cleanUp((late) => run(late, last, writes)).catch((more) => errors.push(...diagnosticsOf(more)));
      }
      throw new Problems([...errors, ...describeSkippedHooks(steps.slice(index + 1))]);
    }
  }
}

function run(operation: Operation, step: Step, writes: Writes): Promise<void> {
  operation.activity = step.reason;
  switch (step.type) {
    case "namespace":
      return createNamespace(operation, step.name);
    case "write":
      return writes.send(step);
    case "reread":
      return writes.reread(step.changes);
    case "wait":
      return writes.waitUntilReady();
    case "hooks":
      return runHooks(operation, step);
    case "remove":
      return removeObjects(operation, step);
    case "confirm":
      return confirmCreate(operation, step.anchor, step.others);
    case "abandon":
      return abandon(operation, step.refs);
    case "announce":
      return announce(operation, step.refs, step.added);
    case "widen parent":
      return widenParent(operation, step.app, step.members);
    case "narrow parent":
      return narrowParent(operation, step.app, step.hasLeft);
    case "record":
      return recordRevision(operation, step.status);
    case "reset progress":
      return recordProgress(operation, undefined);
    case "delete records":
      return deleteRecords(operation);
  }
}

/** Makes a namespace that no resource holds. */
function createNamespace(operation: Operation, name: string): Promise<void> {
  const object = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { name } } };
  const ref = refOf(object);
  return operation.attempt(ref, "apply", async () => {
    const live = await operation
      .read(ref)
      .catch((error) => (hasCause(error, "forbidden") ? null : Promise.reject(error)));
    if (live && !isTerminating(live)) return;
    if (live) await waitFor(operation, [untilGone(operation.cluster, live)], "gone");
    await operation.write({ verb: "create", object, mode: operation.options.mode, isPlain: true }).catch((error) => {
      // Whoever may neither read nor create it may well work in it.
      if (live !== null || !hasCause(error, "exists", "forbidden")) throw error;
    });
  });
}

/** After a failure, looks once more at objects whose write may or may not have happened. */
async function checkUnconfirmedWrites({ cluster, inventory, options }: Operation): Promise<void> {
  const lastLook = new Cancellation(AbortSignal.timeout(LAST_LOOK_MS));
  const unconfirmed = inventory.entries.filter(({ status }) => status.state === "unwritten");
  await Promise.allSettled(
    unconfirmed.map(async (entry) => {
      const live = await lastLook.race(cluster.get(entry.ref));
      const exists = live !== undefined && (entry.uid !== "" || isOwned(entry, live, options));
      // One that does not exist keeps its entry, in case the write lands late.
      inventory.put(exists ? observe(entry, live, options) : inState(entry, "missing"));
    }),
  );
}

function describeSkippedHooks(steps: readonly Step[]): Diagnostic[] {
  const hooks = hooksIn(steps);
  if (hooks.length === 0) return [];
  const lines = hooks.map(({ event, ref }) => `  ${event}: ${formatRef(ref)}`);
  const detail = `An earlier step failed. They run when this is tried again.\n\n${lines.join("\n")}`;
  return [{ severity: "error", summary: `The hooks ${namesOf(hooks)} did not run`, detail }];
}
