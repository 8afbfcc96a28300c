import { decidePrunes } from "../changeset/changeset.ts";
import type { PriorState } from "../changeset/desired.ts";
import { decideRollback, type Rollback } from "../changeset/rollback.ts";
import { type Diagnostic, diagnosticsOf } from "../diagnostics.ts";
import { formatRef } from "../kube/object/identity.ts";
import { namesOf } from "../kube/object/warnings.ts";
import { writeObjects } from "./apply.ts";
import { Operation } from "./operation.ts";
import { removeObjects } from "./remove.ts";
import { waitUntilReady } from "./wait/ready.ts";

const MOST_NAMES = 20;

/** Undoes a failed update, with a deadline of its own. Says how it went, and leaves what exists in `failed.inventory`. */
export async function rollBack(failed: Operation, prior: PriorState, timeoutMs: number): Promise<Diagnostic[]> {
  if (failed.isInterrupted) return [report("The update was not rolled back", "It was interrupted.")];
  // The previous objects are ready by the previous rules.
  const options = { ...failed.options, waitFor: prior.options.waitFor };
  const rollback = decideRollback(prior.entries, failed.inventory.entries, failed.takenOver, options);
  const { desired, restored, departing, left } = rollback;
  const changed = [...restored, ...departing];
  if (changed.length === 0) {
    return [report("There was nothing to roll back", describe(rollback) || "The update had changed no object.")];
  }

  const operation = new Operation(failed.context, rollback.options, failed.inventory.entries, timeoutMs);
  try {
    const { applied } = await writeObjects(operation, desired, { ...prior, options: rollback.options }, "leave");
    await waitUntilReady(operation, applied);
    await removeObjects(operation, departing, (departures) => decidePrunes(departures, [...desired, ...left], options));
    return [
      report(`The update of ${namesOf(changed)} was rolled back`, describe(rollback)),
      ...operation.warnings.diagnostics(),
    ];
  } catch (error) {
    const errors = diagnosticsOf(error).map((one) => ({ ...one, summary: `The rollback failed too: ${one.summary}` }));
    const rest = left.length > 0 ? [report("The rollback was partial", describe({ left }))] : [];
    return [...errors, ...rest, ...operation.warnings.diagnostics()];
  } finally {
    operation.close();
    for (const { ref } of departing) failed.inventory.delete(ref);
    for (const entry of operation.inventory.entries) failed.inventory.put(entry);
  }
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
