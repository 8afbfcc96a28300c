import type { Cluster } from "../cluster/cluster.ts";
import { type Diagnostic, diagnosticsOf, warning } from "../diagnostics.ts";
import { type Refreshed, refresh } from "../engine/refresh.ts";
import { attributesOf } from "../inventory/codec.ts";
import { type InventoryEntry, isImported, isMissing } from "../inventory/entry.ts";
import { Display } from "../kube/mask/display.ts";
import { namesOf } from "../kube/object/warnings.ts";
import type { Result, Stored } from "../plugin/api.ts";
import type { Content } from "./content.ts";
import { refreshExported } from "./exported.ts";
import { listDrift } from "./listings.ts";
import type { Session } from "./session.ts";
import { withGeneratedValues } from "./shown.ts";
import type { Source } from "./source.ts";
import { type State, storedOptionsOf, writeState } from "./state.ts";
import { openState } from "./upgrade.ts";
import type { SharedValues } from "./values.ts";

export async function read<V extends SharedValues>(
  session: Session,
  source: Source<V>,
  stored: Stored<V>,
): Promise<Result<V>> {
  let state = openState(stored, source.contentOf);
  const { cluster: name } = state.values;
  if (!session.isClusterKnown(name) || session.lacksCluster(name)) {
    const detail = session.lacksCluster(name)
      ? `The provider has no cluster "${name}" any more, so the prior state is kept.`
      : "The provider's settings are unknown until apply, so the prior state is kept. If the cluster is being replaced, make this resource follow it with replace_triggered_by.";
    const summary = `${namesOf(state.entries) || "A resource"} was not refreshed`;
    return { ...stored, diagnostics: [warning(summary, detail)] };
  }
  try {
    const context = await session.connect(name);
    if (state.values.id !== state.owner) context.run.failedCreates.add(state.owner);
    const ofSource = await source.refresh?.(state, context);
    state = ofSource?.state ?? state;
    const { content } = state;
    const refreshed = await refresh(
      context,
      storedOptionsOf(state),
      state.entries,
      ({ key }) => content.declared()?.get(key)?.object,
    );
    const { entries, warnings } = refreshed;
    const attributes = attributesOf(entries, showDrift(content, refreshed));
    const { server, doubts } = await checkServer(context.cluster, state, entries);
    const { exported, warnings: stale } = await refreshExported(context, state.values, entries, content);
    const drifted = entries.filter((entry) => entry.status.state === "drifted" || isMissing(entry));
    const values = { ...state.values, exported, wait: state.wait ?? state.values.wait };
    return {
      ...writeState({ ...state, values, entries, server, wait: undefined }, attributes),
      diagnostics: [
        ...content.redact([...(ofSource?.warnings ?? []), ...doubts, ...warnings, ...stale]),
        ...listDrift(drifted, stored.values.manifests, attributes.manifests),
      ],
    };
  } catch (error) {
    return { ...stored, diagnostics: state.content.redact(diagnosticsOf(error)) };
  }
}

/** A cluster may get a new address. Only finding the objects there shows that it is the same one. */
async function checkServer(
  cluster: Cluster,
  { server }: State,
  entries: readonly InventoryEntry[],
): Promise<{ server: string | undefined; doubts: Diagnostic[] }> {
  const found = entries.filter((entry) => !isMissing(entry) && entry.ownership === "owned" && !entry.traits.expires);
  // The address takes a run of kubectl to learn, and each apply records it anew.
  if (found.length > 0 && server !== undefined) return { server, doubts: [] };
  const { server: current } = await cluster.context();
  if (found.length > 0) return { server: current, doubts: [] };
  if (server === undefined || server === current || entries.length === 0) return { server, doubts: [] };
  const detail = `This resource wrote its objects to the API server at ${server}, and the one at ${current} does not have them. An apply creates them there, and loses track of the old ones. Check the provider's kubeconfig, context and host.`;
  return { server, doubts: [warning(`${namesOf(entries)} is missing, and this may be the wrong cluster`, detail)] };
}

function showDrift(content: Content, { entries, drift }: Refreshed): Map<string, string> {
  const shown = new Map<string, string>();
  if (drift.size === 0) return shown;
  const objects = [...content.allObjects(), ...drift.values()];
  const display = new Display(content.rules(), objects);
  for (const entry of entries) {
    const drifted = drift.get(entry.key);
    // What to mask in an imported object is not known until a configuration has been applied to it.
    if (!drifted || isImported(entry)) continue;
    const before = { document: content.declared()?.get(entry.key)?.object, shown: entry.shown };
    shown.set(entry.key, withGeneratedValues(display.showDrift(drifted, before), drifted, before));
  }
  return shown;
}
