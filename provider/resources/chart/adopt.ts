import { blankOf } from "../../../schema/block.ts";
import { type ChartValues, chartBlock } from "../../../schema/chart.ts";
import { Problem } from "../../diagnostics.ts";
import { formatPrivateState, UNREAD_RELEASE } from "../../inventory/private-state.ts";
import { objectAt, parseJson, textAt } from "../../kube/object/json.ts";
import { splitClusterPrefix } from "../../lifecycle/relocate.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { MoveRequest, Result } from "../../plugin/api.ts";
import { DEFAULT_NAMESPACE } from "../../sources/chart/arguments.ts";
import { carriedArguments, settingsThatMatter } from "./helm-release.ts";

// An import or a move only names a Helm release. The refresh that follows reads it.

const IMPORT_ID = /^([a-z\d][-a-z\d]*)\/([a-z\d][-.a-z\d]*)$/;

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
    return { values: { ...blankOf(chartBlock), ...state, changes: null }, private: text };
  }
  const [name, chart] = [textAt(state, "name"), textAt(state, "chart")];
  if (typeName !== "helm_release" || !name || !chart) {
    throw new Problem(`Cannot move a ${typeName} of ${providerAddress} to k8s_chart`, "moved works from helm_release.");
  }
  const values = { ...blankOf(chartBlock), namespace: DEFAULT_NAMESPACE, ...carriedArguments(state), id: name };
  const release = { ...UNREAD_RELEASE, movedSettings: settingsThatMatter(state) };
  return { values, private: formatPrivateState({ release }) };
}
