import { blankOf } from "../../../schema/block.ts";
import { type ChartValues, chartBlock } from "../../../schema/chart.ts";
import { Problem } from "../../diagnostics.ts";
import { formatPrivateState, UNREAD_RELEASE } from "../../inventory/private-state.ts";
import { at, isEmpty, type Json, listAt, objectAt, parseJson, textAt } from "../../kube/object/json.ts";
import { splitClusterPrefix } from "../../lifecycle/relocate.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { MoveRequest, Result } from "../../plugin/api.ts";
import { DEFAULT_NAMESPACE } from "./arguments.ts";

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

export function importChart(session: Session, text: string): Result<ChartValues> {
  const { cluster, id } = splitClusterPrefix(session, text);
  const [, namespace = "", name] = IMPORT_ID.exec(id.trim()) ?? [];
  if (!name) throw new Problem(`Invalid import id "${id}"`, "Expected NAMESPACE/NAME, of a Helm release.");
  const values = { ...blankOf(chartBlock), id, cluster, namespace, name, chart: "", wait: true };
  return { values, private: formatPrivateState({ release: UNREAD_RELEASE }) };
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
  return { values: values as ChartValues, private: formatPrivateState({ release: UNREAD_RELEASE }) };
}
