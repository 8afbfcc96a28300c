import { computeDestroy } from "../changeset/changeset.ts";
import { diagnosticsOf, warning } from "../diagnostics.ts";
import { carryOut } from "../engine/apply.ts";
import { Operation } from "../engine/operation.ts";
import { type InventoryEntry, inState, unfinishedWorkOf } from "../inventory/entry.ts";
import type { Successor } from "../inventory/private-state.ts";
import { expiresByItself } from "../kube/object/kinds.ts";
import type { Result } from "../plugin/api.ts";
import { timeoutOf } from "./arguments.ts";
import type { Session } from "./session.ts";
import type { Source } from "./source.ts";
import { appNamespaceFor, priorStateOf, type State, storedOptionsOf, UNFINISHED, writeState } from "./state.ts";
import type { SharedValues } from "./values.ts";

/** `replacement` is what the resource that replaces this one declares. */
export async function destroy<V extends SharedValues>(
  session: Session,
  source: Source<V>,
  state: State<V>,
  replacement: Successor | undefined,
): Promise<Result<V | null>> {
  const { values, entries } = state;
  // The retry of a failed create is a delete and a create, of which the delete must lose nothing.
  const { cluster = values.cluster } = replacement ?? {};
  const isRetry = values.id?.endsWith(UNFINISHED) && cluster === values.cluster;
  const successor = isRetry ? replacement : undefined;
  const context = await session.connect(values.cluster);
  const appNamespace = state.appNamespace ?? (await appNamespaceFor(context.cluster, undefined, values));
  const options = storedOptionsOf({ ...state, appNamespace });
  const operation = new Operation(context, options, entries, timeoutOf(values, "delete"));
  operation.redact = (text) => state.content.redact([warning("", text)])[0]?.detail ?? "";
  try {
    const release = await source.uninstall?.(state, operation, successor);
    const changeset = computeDestroy(entries, { options, release }, successor?.refs);
    await carryOut(operation, changeset);
    if (successor) handOver(operation, { ...state, appNamespace, entries: changeset.spared }, successor);
    return { values: null, diagnostics: state.content.redact(operation.warnings.diagnostics()) };
  } catch (error) {
    // What has gone is remembered as missing, so that a plan without -destroy shows the way back.
    const left = entries.map((entry) => operation.inventory.get(entry.ref) ?? inState(entry, "missing"));
    const { progress, run } = operation.release ?? {};
    const release = state.release && { ...state.release, progress: progress && { ...progress, run } };
    const diagnostics = state.content.redact([...operation.warnings.diagnostics(), ...diagnosticsOf(error)]);
    return { ...writeState({ ...state, entries: left, release }), diagnostics };
  } finally {
    operation.close();
  }
}

function handOver({ context, options, warnings }: Operation, spared: State, { refs }: Successor): void {
  const prior = priorStateOf(spared, options);
  context.run.handOver({ prior: { ...prior, isNew: true, entries: prior.entries.map(dueAgain) }, successor: refs });
  for (const { ref } of refs === "unknown" ? spared.entries : []) {
    const detail =
      "A failed create made it, and the new content was unknown in the plan. If that lacks it, it stays in the cluster untracked: delete or import it.";
    warnings.add(ref, "is left for the retry of a failed create", detail);
  }
}

/** Without private state nothing says which objects have drifted, so each is due again, unless it is a finished Job. */
function dueAgain(entry: InventoryEntry): InventoryEntry {
  const hasFinished = !unfinishedWorkOf(entry) && expiresByItself(entry.document);
  return hasFinished ? { ...entry, traits: { ...entry.traits, expires: true } } : inState(entry, "unwritten");
}
