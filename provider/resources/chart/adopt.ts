import { blankOf } from "../../../schema/block.ts";
import { type ChartValues, chartBlock } from "../../../schema/chart.ts";
import { requireKind } from "../../cluster/locate.ts";
import { Problem, warning } from "../../diagnostics.ts";
import { readRelease, releaseSelectorOf } from "../../helm/release.ts";
import { refOf } from "../../kube/object/identity.ts";
import {
  at,
  isEmpty,
  type Json,
  listAt,
  objectAt,
  parseJson,
  stringifyForTerraform,
  textAt,
} from "../../kube/object/json.ts";
import type { MoveRequest, Result, Stored } from "../../plugin/api.ts";
import { importedState } from "../manifest/import.ts";
import { splitClusterPrefix } from "../manifest/relocate.ts";
import { readState, writeState } from "../manifest/state.ts";
import { DEFAULT_NAMESPACE, formatRelease, namespaceOf } from "./arguments.ts";
import { asChart, asManifest } from "./as-manifest.ts";
import type { Charts } from "./charts.ts";
import { deleteHooksIn } from "./hooks.ts";
import { AWAITING_RELEASE, withRecord } from "./record.ts";

// An import or a move only names a Helm release. The refresh that follows reads it.

const IMPORT_ID = /^([a-z\d][-a-z\d]*)\/([a-z\d][-.a-z\d]*)$/;
const SAME_IN_HELM_RELEASE = [
  "repository",
  "repository_username",
  "repository_password",
  "version",
  "values",
  "skip_crds",
  "create_namespace",
];

export function importChart({ session }: Charts, text: string): Result<ChartValues> {
  const { cluster, id } = splitClusterPrefix(session, text);
  const [, namespace = "", name] = IMPORT_ID.exec(id.trim()) ?? [];
  if (!name) throw new Problem(`Invalid import id "${id}"`, "Expected NAMESPACE/NAME, of a Helm release.");
  const values = { ...blankOf(chartBlock), id, cluster, namespace, name, chart: "", wait: true };
  return { values, private: AWAITING_RELEASE };
}

export function moveChart({ typeName, providerAddress, stateJson, private: text }: MoveRequest): Result<ChartValues> {
  const state = objectAt(parseJson(stateJson));
  // This provider, installed under another source address.
  if (typeName === "k8s_chart" && state.inventory !== undefined) {
    return { values: { ...blankOf(chartBlock), ...state }, private: text };
  }
  const [name, chart] = [textAt(state, "name"), textAt(state, "chart")];
  if (typeName !== "helm_release" || !name || !chart) {
    throw new Problem(`Cannot move a ${typeName} of ${providerAddress} to k8s_chart`, "moved works from helm_release.");
  }
  // Version 2 of that provider stores "" and [] for what is not set.
  const given = (from: Json, key: string): Json => (isEmpty(at(from, key)) ? null : at(from, key) || null);
  const items = (key: string, ...fields: string[]): Json =>
    given(state, key) &&
    listAt(state, key).map((item) => Object.fromEntries(fields.map((one) => [one, given(item, one)])));
  const values = {
    ...blankOf(chartBlock),
    ...Object.fromEntries(SAME_IN_HELM_RELEASE.map((key) => [key, given(state, key)])),
    id: name,
    name,
    chart,
    namespace: textAt(state, "namespace") || DEFAULT_NAMESPACE,
    wait: state.wait !== false,
    set: items("set", "name", "value", "type"),
    set_sensitive: items("set_sensitive", "name", "value", "type"),
    set_list: items("set_list", "name", "value"),
  };
  return { values: values as ChartValues, private: AWAITING_RELEASE };
}

/** The state that stands for Helm's release. Nothing is written to the cluster. */
export async function adoptRelease(
  charts: Charts,
  named: ChartValues,
): Promise<Stored<ChartValues> & Result<ChartValues>> {
  const { cluster } = await charts.session.connect(named.cluster);
  const [name, namespace] = [named.name, namespaceOf(named)];
  const labelSelector = releaseSelectorOf(name);
  const secrets = await cluster.list(await requireKind(cluster, { apiVersion: "v1", kind: "Secret" }), namespace, {
    labelSelector,
  });
  const release = readRelease(secrets, { name, namespace });
  const { origin, revision, appVersion, notes } = release;
  const recorded = isEmpty(origin.values) ? null : [stringifyForTerraform(origin.values)];
  const own = {
    ...named,
    // An import id names no chart, so the release supplies these arguments.
    ...(named.chart === "" && { chart: origin.chart, version: origin.version, values: recorded }),
    chart_version: origin.version,
    app_version: appVersion,
    notes,
  };

  const imported = readState(importedState(release.objects, asManifest(own, null, [])));
  // Documents stay as the chart spells them, so that the next rendering has the same keys.
  const entries = imported.entries.map((entry) => ({
    ...entry,
    ref: { ...entry.ref, namespace: entry.ref.namespace || namespace },
  }));
  const stored = writeState({ ...imported, entries, values: { ...imported.values, wait: named.wait } });
  const record = {
    content: stored.values.content ?? "",
    crds: [],
    deleteHooks: deleteHooksIn(release.hooks),
    revision,
    origin,
    hooks: release.hooks.map(refOf),
    isStale: !release.isSettled || undefined,
  };
  const detail = `While it does, \`helm uninstall\` and \`helm upgrade\` act on these objects. Once this is applied, remove the record alone:\n  kubectl delete secret -n ${namespace} -l ${labelSelector}`;
  return {
    values: asChart(own, stored.values),
    private: withRecord(stored.private, record),
    diagnostics: [warning(`Helm still lists the release ${formatRelease(own)}`, detail)],
  };
}
