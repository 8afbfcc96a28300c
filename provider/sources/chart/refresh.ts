import { declaresSame, isAmong } from "../../changeset/desired.ts";
import { formatRelease, type Revision } from "../../changeset/release.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { type Diagnostic, Problem, warning } from "../../diagnostics.ts";
import { readHistory, readRecord } from "../../engine/release.ts";
import { type ReleaseName, withoutRepeats } from "../../helm/objects.ts";
import { releaseIn } from "../../helm/record.ts";
import { mergedValues } from "../../helm/values.ts";
import { entryOfExisting, type InventoryEntry } from "../../inventory/entry.ts";
import { type StoredRelease, UNREAD_RELEASE } from "../../inventory/private-state.ts";
import { packRendering } from "../../inventory/stored-rendering.ts";
import { keyOf, refOf, uidOf } from "../../kube/object/identity.ts";
import { isEmpty, stringifyForTerraform } from "../../kube/object/json.ts";
import { selectableRefOf } from "../../kube/object/namespace.ts";
import { declaredPartOf } from "../../kube/object/server-fields.ts";
import { readCapabilities } from "../../kubectl/capabilities.ts";
import type { Connected } from "../../lifecycle/connect.ts";
import { importedState } from "../../lifecycle/import.ts";
import { namespaceOf, valuesOf } from "./arguments.ts";
import { type Prior, storedContent } from "./content.ts";
import { entriesFor, isStoredRevision } from "./history.ts";
import { visiblePartOf } from "./write-only.ts";

type Refreshed = { state: Prior; warnings: Diagnostic[] };

/** Compares the release's records with the state. While they agree, it reads only their metadata. */
export async function refreshRelease(state: Prior, context: Connected): Promise<Refreshed> {
  const { values, release } = state;
  const { cluster, run, stopping } = context;
  const name = { name: values.name, namespace: namespaceOf(values) };
  run.releases.add(formatRelease(name));
  if (release?.revision === UNREAD_RELEASE.revision)
    return { state: await stopping.race(adopt(state, context, name)), warnings: [] };
  const history = release?.record && (await stopping.race(readHistory(cluster, name)));
  if (!release || !history) return { state, warnings: [] };

  const last = history.at(-1);
  const withRelease = (more: Partial<StoredRelease>, entries = state.entries): Prior => ({
    ...state,
    entries,
    release: { ...release, movedSettings: undefined, ...more },
  });
  if (last === undefined || last.status === "uninstalled") {
    const detail =
      "Its record is gone. The next apply installs the chart again, or if its objects are there, makes a new revision.";
    const warnings = [warning(`The release ${formatRelease(name)} was uninstalled outside Terraform`, detail)];
    return { state: withRelease({ latest: { revision: last?.number ?? 0, state: "uninstalled" } }), warnings };
  }
  const progress = last.progress?.event.endsWith("delete") ? { ...last.progress, run: last.run } : undefined;
  const own = history.findIndex((one) => isStoredRevision(state, one));
  if (own === history.length - 1) return { state: withRelease({ latest: undefined, progress }), warnings: [] };

  const entries = await stopping.race(withRevisions(cluster, state, history.slice(own + 1), name));
  const isOwn = last.holder !== undefined;
  const summary = `Revision ${last.number} of the release ${formatRelease(name)} ${isOwn ? "is from an apply that did not finish" : "was made outside Terraform"}`;
  const detail = `It is ${last.status}. The next apply brings the release back to the configuration.`;
  const latest = { revision: last.number, state: isOwn ? "own" : "outside" } as const;
  return { state: withRelease({ latest, progress }, entries), warnings: [warning(summary, detail)] };
}

/** The entries, with what some revisions that the state lacks have added: objects, and the documents that Helm applied. */
async function withRevisions(
  cluster: Cluster,
  { entries, content }: Prior,
  revisions: Revision[],
  name: ReleaseName,
): Promise<InventoryEntry[]> {
  // A deployed revision has pruned what came before it. One that failed may have made some of its objects.
  const deployed = revisions.findLastIndex(({ status }) => status === "deployed");
  const relevant = revisions.slice(Math.max(0, deployed));
  const records = await Promise.all(relevant.map(async (one) => releaseIn(await readRecord(cluster, one)).objects));
  const byHelm = new Map(
    deployed >= 0 && !relevant[0]?.holder ? records[0]?.map((one) => [keyOf(refOf(one)), one]) : [],
  );
  const known = entries.map((entry) => {
    const [helmDocument, document] = [byHelm.get(entry.key), content.declared()?.get(entry.key)?.object];
    if (!helmDocument || declaresSame(document, declaredPartOf(helmDocument), entry.ref, [])) return entry;
    return { ...entry, helmDocument, traits: { ...entry.traits, wasAppliedByHelm: true } };
  });
  const isKnown = isAmong(entries.map(({ ref }) => ref));
  const added = withoutRepeats(records.flat(), name.namespace).filter(
    (one) => !isKnown(selectableRefOf(one, name.namespace)),
  );
  return [...known, ...(await entriesFor(cluster, added, name))];
}

/** The state that stands for the release which an import or a move has named. Nothing is written to the cluster. */
async function adopt({ values: named, release }: Prior, { cluster }: Connected, name: ReleaseName): Promise<Prior> {
  const [history = [], served] = await Promise.all([readHistory(cluster, name), readCapabilities(cluster.api)]);
  const last = history.at(-1);
  if (last === undefined || last.status === "uninstalled") {
    throw new Problem(
      `There is no Helm release ${name.name} in the namespace ${name.namespace}`,
      "It is read from Helm's release Secret, which takes the right to list Secrets. Check the name with `helm list --all-namespaces`.",
    );
  }
  // What was last applied is the deployed revision, whatever has failed since.
  const applied = history.findLast(({ status }) => status === "deployed") ?? last;
  const found = releaseIn(await readRecord(cluster, applied));
  // Until the chart is rendered here, anything may have come from a write-only value.
  const isConcealed = Boolean(named.set_wo_revision) || undefined;
  const { notes, objects, hooks } = isConcealed ? visiblePartOf(found) : found;
  const origin = isConcealed ? { ...found.origin, values: mergedValues(valuesOf(named)) } : found.origin;
  const entries = objects.map((object) => {
    const entry = entryOfExisting(
      declaredPartOf(object),
      { type: "imported" },
      selectableRefOf(object, name.namespace),
    );
    return { ...entry, ref: { ...refOf(object), namespace: entry.ref.namespace }, traits: { wasAppliedByHelm: true } };
  });
  const recorded = isEmpty(origin.values) ? null : [stringifyForTerraform(origin.values)];
  const values = {
    ...named,
    // An import id names no chart, so the release supplies these arguments.
    ...(named.chart === "" && { chart: origin.chart, version: origin.version, values: recorded }),
    chart_version: origin.version,
    app_version: found.appVersion,
    notes,
  };
  const capabilities = { kubeVersion: served.version, apiVersions: served.apiVersions };
  const imported = importedState(entries, values, {
    revision: last.number,
    record: { uid: uidOf(last.secret), holder: last.holder },
    rendering: packRendering({ documents: objects, hooks, capabilities, origin }),
    isStale: last.status !== "deployed" || undefined,
    isImported: true,
    isConcealed,
    movedSettings: release?.movedSettings,
  });
  const state = { ...imported, content: storedContent(imported.values, imported, "sent") };
  return { ...state, entries: await withRevisions(cluster, state, history.slice(history.indexOf(applied) + 1), name) };
}
