import { computeChangeset } from "../changeset/changeset.ts";
import type { PriorState } from "../changeset/desired.ts";
import type { DesiredRelease } from "../changeset/release.ts";
import { decideRollback, neverAdded, postponed, type Rollback } from "../changeset/rollback.ts";
import { type Diagnostic, diagnosticsOf } from "../diagnostics.ts";
import { asRollback } from "../helm/record.ts";
import { formatRef, refOf } from "../kube/object/identity.ts";
import { namesOf } from "../kube/object/warnings.ts";
import { carryOut } from "./apply.ts";
import { Operation } from "./operation.ts";
import { readHistory, readRecord } from "./release.ts";

const MOST_NAMES = 20;

/** Undoes a failed update, with a deadline of its own. Says how it went, and leaves what exists in `failed.inventory`. */
export async function rollBack(failed: Operation, prior: PriorState, timeoutMs: number): Promise<Diagnostic[]> {
  // The previous objects are ready by the previous rules.
  const options = { ...failed.options, waitFor: prior.options.waitFor };
  const decide = (): Rollback => decideRollback(prior.entries, failed.inventory.entries, failed.takenOver, options);
  const outcome = failed.isInterrupted
    ? [report("The update was not rolled back", "It was interrupted.")]
    : await undo(failed, decide(), timeoutMs);
  const pending = failed.isInterrupted ? postponed(decide(), prior.entries, failed.inventory) : [];
  for (const entry of [...pending, ...neverAdded(prior.entries, failed.inventory.entries)]) failed.inventory.put(entry);
  return outcome;
}

async function undo(failed: Operation, rollback: Rollback, timeoutMs: number): Promise<Diagnostic[]> {
  const { desired, restored, departing, left } = rollback;
  const changed = [...restored, ...departing];
  const operation = new Operation(failed.context, rollback.options, failed.inventory.entries, timeoutMs);
  operation.redact = failed.redact;
  try {
    const goal = {
      options: rollback.options,
      release: await rollbackOf(operation, failed),
      staying: left.map(({ ref }) => ref),
    };
    const entries = [...desired, ...departing].flatMap(({ ref }) => operation.inventory.get(ref) ?? []);
    await carryOut(operation, computeChangeset(desired, { entries, isNew: false, options: rollback.options }, goal));
    const outcome =
      changed.length === 0
        ? report("There was nothing to roll back", describe(rollback) || "The update had changed no object.")
        : report(`The update of ${namesOf(changed)} was rolled back`, describe(rollback));
    return [outcome, ...operation.warnings.diagnostics()];
  } catch (error) {
    const errors = diagnosticsOf(error).map((one) => ({ ...one, summary: `The rollback failed too: ${one.summary}` }));
    const rest = left.length > 0 ? [report("The rollback was partial", describe({ left }))] : [];
    return [...errors, ...rest, ...operation.warnings.diagnostics()];
  } finally {
    operation.close();
    for (const { ref } of departing) failed.inventory.delete(ref);
    for (const entry of operation.inventory.entries) failed.inventory.put(entry);
    if (operation.record) Object.assign(failed, { release: operation.release, record: operation.record });
  }
}

/** As Helm records a rollback: a new revision that copies the one which is still deployed. */
async function rollbackOf(operation: Operation, { release, record }: Operation): Promise<DesiredRelease | undefined> {
  if (!release || !record || release.action === "repair") return undefined;
  return operation.attempt(refOf(record), "reading the release", async () => {
    const history = await operation.race(readHistory(operation.cluster, release));
    const deployed = history?.findLast(({ status }) => status === "deployed");
    if (deployed === undefined) return undefined;
    const revision = release.revision + 1;
    const copy = asRollback(await operation.race(readRecord(operation.cluster, deployed)), revision, new Date());
    return { ...release, action: "rollback", revision, createsNamespace: false, progress: undefined, record: copy };
  });
}

/** An error, so that it stands beside the one that caused it. */
function report(summary: string, detail: string): Diagnostic {
  return { severity: "error", summary, detail };
}

function describe({ restored = [], departing = [], left = [] }: Partial<Rollback>): string {
  return [
    ...(restored.length > 0 ? [`As before the update: ${namesOf(restored, MOST_NAMES)}.`] : []),
    ...(departing.length > 0 ? [`Removed again: ${namesOf(departing, MOST_NAMES)}.`] : []),
    ...(left.length > 0 ? ["Not rolled back:"] : []),
    ...left.map(({ ref, reason }) => `  ${formatRef(ref)}: ${reason}`),
  ].join("\n");
}
