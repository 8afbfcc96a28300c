import type { ChartValues } from "../../../schema/chart.ts";
import { type Diagnostic, diagnosticOf, diagnosticsOf, warning } from "../../diagnostics.ts";
import { runHooks } from "../../engine/hooks.ts";
import { Operation } from "../../engine/operation.ts";
import { inState, isMissing } from "../../inventory/entry.ts";
import { parsePrivateState, successorOn } from "../../inventory/private-state.ts";
import { isTerminating, type KubeObject } from "../../kube/object/identity.ts";
import type { Result, Stored } from "../../plugin/api.ts";
import { timeoutOf } from "../manifest/arguments.ts";
import { destroyManifest } from "../manifest/destroy.ts";
import { redacted } from "../manifest/documents.ts";
import { readState, storedOptionsOf, UNFINISHED, writeState } from "../manifest/state.ts";
import { formatRelease, namespaceOf } from "./arguments.ts";
import { asChart, type Prior } from "./as-manifest.ts";
import type { Charts } from "./charts.ts";
import { hooksAt } from "./hooks.ts";
import { withRecord } from "./record.ts";

/** Helm's order: pre-delete hooks, the objects, post-delete hooks. */
export async function destroyChart(charts: Charts, prior: Prior): Promise<Result<ChartValues | null>> {
  const { values, manifest, record } = prior;
  const state = readState({ values: manifest, private: prior.private });
  const successor = successorOn(values.cluster, parsePrivateState(prior.private));
  const diagnostics: Diagnostic[] = [];
  const isRetry = values.id?.endsWith(UNFINISHED) && successor !== undefined;
  const hooks = isRetry ? [] : (record?.deleteHooks ?? (await renderHooks(charts, prior, diagnostics)));
  const context = await charts.session.connect(values.cluster);
  const operation = new Operation(context, storedOptionsOf(state), [], timeoutOf(manifest, "delete"));
  const run = async (event: "pre-delete" | "post-delete"): Promise<void> => {
    const due = hooksAt(event, hooks, values);
    if (due.length === 0) return;
    if (await hasNamespace(operation, values)) return runHooks(operation, event, due);
    diagnostics.push(warning(`The ${event} hooks of ${formatRelease(values)} did not run`, "Its namespace is gone."));
  };
  // What the pre-delete hooks need may have gone since, so the next destroy does not start with them.
  const halfway = (left: Stored<typeof manifest>): Result<ChartValues> => ({
    values: asChart(values, left.values),
    private: record ? withRecord(left.private, { ...record, hasRunPreDelete: true }) : left.private,
    diagnostics,
  });

  let isEmptied = false;
  try {
    const isGone = state.entries.length > 0 && state.entries.every(isMissing);
    if (!record?.hasRunPreDelete && !isGone) await run("pre-delete");
    const result = await destroyManifest(charts.session, state, successor);
    diagnostics.push(...(result.diagnostics ?? []));
    if (result.values) return halfway({ values: result.values, private: result.private ?? "" });
    isEmptied = true;
    await run("post-delete");
    return { values: null, diagnostics };
  } catch (error) {
    diagnostics.push(...redacted(diagnosticsOf(error), charts.session.contents, manifest));
    if (!isEmptied) return { values, private: prior.private, diagnostics };
    return halfway(writeState({ ...state, entries: state.entries.map((entry) => inState(entry, "missing")) }));
  } finally {
    operation.close();
  }
}

/** Terraform gives the delete of a tainted resource no private state, so there is only the chart to ask. */
async function renderHooks(charts: Charts, prior: Prior, diagnostics: Diagnostic[]): Promise<KubeObject[]> {
  try {
    const { renderer } = await charts.attempt(prior.values, prior);
    return (await renderer.against(await charts.access(prior.values))).hooks;
  } catch (error) {
    const { summary, detail } = diagnosticOf(error);
    diagnostics.push(
      warning(`Any delete hooks of ${formatRelease(prior.values)} did not run`, `${summary}: ${detail}`),
    );
    return [];
  }
}

async function hasNamespace(operation: Operation, values: ChartValues): Promise<boolean> {
  const ref = { apiVersion: "v1", kind: "Namespace", namespace: "", name: namespaceOf(values) };
  return operation.read(ref).then(
    (live) => live !== undefined && !isTerminating(live),
    // Reading it may be forbidden. The hooks will tell.
    () => true,
  );
}
