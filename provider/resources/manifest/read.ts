import type { ManifestValues } from "../../../schema/manifest.ts";
import { warning } from "../../diagnostics.ts";
import { Display } from "../../manifest/display.ts";
import type { KubeObject } from "../../manifest/identity.ts";
import type { Result, Stored } from "../../plugin/api.ts";
import { refresh } from "../../reconcile/refresh.ts";
import { findingsOf, namesOf } from "../../reconcile/report.ts";
import type { Tracked } from "../../reconcile/tracked.ts";
import { clusterOf, isClusterKnown, type Session } from "../session.ts";
import { displayRulesOf, policyOf } from "./arguments.ts";
import { declaredIn, objectsOf, redacted } from "./change.ts";
import { documentOf, readState, writeState } from "./state.ts";

export async function readManifest(session: Session, stored: Stored<ManifestValues>): Promise<Result<ManifestValues>> {
  const state = readState(stored);
  const { values } = state;
  session.refreshed.add(state.owner);
  if (!isClusterKnown(session)) {
    const detail =
      "The provider's settings are unknown until apply, so the prior state is kept. If the cluster is being replaced, make this resource follow it with replace_triggered_by.";
    return {
      ...stored,
      diagnostics: [warning(`${namesOf(state.records) || "k8s_manifest"} was not refreshed`, detail)],
    };
  }
  try {
    const policy = policyOf(values, state.owner, state.appNamespace);
    const { records, drift, findings } = await refresh(await clusterOf(session), policy, state.records, (record) =>
      documentOf(values, record),
    );
    return { ...writeState({ ...state, records }, showDrift(values, records, drift)), diagnostics: findings };
  } catch (error) {
    return { ...stored, diagnostics: redacted(findingsOf(error), values) };
  }
}

function showDrift(
  values: ManifestValues,
  records: readonly Tracked[],
  drift: Map<string, KubeObject>,
): Map<string, string> {
  const shown = new Map<string, string>();
  if (drift.size === 0) return shown;
  const display = new Display(displayRulesOf(values), [...objectsOf(declaredIn(values)), ...drift.values()]);
  for (const record of records) {
    const drifted = drift.get(record.key);
    // What to mask in an imported object is not known until a configuration has been applied to it.
    if (!drifted || record.imported) continue;
    shown.set(record.key, display.showDrift(drifted, { document: documentOf(values, record), shown: record.shown }));
  }
  return shown;
}
