import type { ManifestValues } from "../../../schema/manifest.ts";
import { type Diagnostic, diagnosticsOf, warning } from "../../diagnostics.ts";
import { type Refreshed, refresh } from "../../engine/refresh.ts";
import { attributesOf } from "../../inventory/codec.ts";
import { type InventoryEntry, isImported, isMissing } from "../../inventory/entry.ts";
import { Display } from "../../kube/mask/display.ts";
import { namesOf } from "../../kube/object/warnings.ts";
import type { ContentCache } from "../../kube/parse/declared.ts";
import type { Result, Stored } from "../../plugin/api.ts";
import type { Session } from "../session.ts";
import { displayRulesOf } from "./arguments.ts";
import { allObjectsIn, redacted } from "./documents.ts";
import { refreshExported } from "./exported.ts";
import { documentOf, readState, type State, storedOptionsOf, writeState } from "./state.ts";

export async function readManifest(session: Session, stored: Stored<ManifestValues>): Promise<Result<ManifestValues>> {
  const { contents } = session;
  const state = readState(stored);
  session.refreshed.add(state.owner);
  const { cluster: name } = state.values;
  if (!session.isClusterKnown(name) || session.lacksCluster(name)) {
    const detail = session.lacksCluster(name)
      ? `The provider has no cluster "${name}" any more, so the prior state is kept.`
      : "The provider's settings are unknown until apply, so the prior state is kept. If the cluster is being replaced, make this resource follow it with replace_triggered_by.";
    const summary = `${namesOf(state.entries) || "k8s_manifest"} was not refreshed`;
    return { ...stored, diagnostics: [warning(summary, detail)] };
  }
  try {
    const context = await session.connect(name);
    if (state.values.id !== state.owner) context.run.failedCreates.add(state.owner);
    const refreshed = await refresh(context, storedOptionsOf(state), state.entries, (entry) =>
      documentOf(state, entry, contents),
    );
    const { entries, warnings } = refreshed;
    const attributes = attributesOf(entries, showDrift(state, refreshed, contents));
    const { server, doubts } = checkServer(state, entries, (await context.cluster.context()).server);
    const { exported, warnings: stale } = await refreshExported(context, state.values, entries, contents);
    const diagnostics = redacted([...doubts, ...warnings, ...stale], contents, state.values);
    return {
      ...writeState({ ...state, values: { ...state.values, exported }, entries, server }, attributes),
      diagnostics,
    };
  } catch (error) {
    return { ...stored, diagnostics: redacted(diagnosticsOf(error), contents, state.values) };
  }
}

/** A cluster may get a new address. Only finding the objects there shows that it is the same one. */
function checkServer(
  { server }: State,
  entries: readonly InventoryEntry[],
  current: string,
): { server: string | undefined; doubts: Diagnostic[] } {
  const found = entries.filter((entry) => !isMissing(entry) && entry.ownership === "owned" && !entry.traits.expires);
  if (found.length > 0) return { server: current, doubts: [] };
  if (server === undefined || server === current || entries.length === 0) return { server, doubts: [] };
  const detail = `This resource wrote its objects to the API server at ${server}, and the one at ${current} does not have them. An apply creates them there, and loses track of the old ones. Check the provider's kubeconfig, context and host.`;
  return { server, doubts: [warning(`${namesOf(entries)} is missing, and this may be the wrong cluster`, detail)] };
}

function showDrift(state: State, { entries, drift }: Refreshed, cache: ContentCache): Map<string, string> {
  const shown = new Map<string, string>();
  if (drift.size === 0) return shown;
  const objects = [...allObjectsIn(state.values, cache), ...drift.values()];
  const display = new Display(displayRulesOf(state.values), objects);
  for (const entry of entries) {
    const drifted = drift.get(entry.key);
    // What to mask in an imported object is not known until a configuration has been applied to it.
    if (!drifted || isImported(entry)) continue;
    shown.set(entry.key, display.showDrift(drifted, { document: documentOf(state, entry, cache), shown: entry.shown }));
  }
  return shown;
}
