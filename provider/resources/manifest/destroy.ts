import type { ManifestValues } from "../../../schema/manifest.ts";
import type { Result } from "../../plugin/api.ts";
import { settleParent } from "../../reconcile/app.ts";
import { removeObjects } from "../../reconcile/remove.ts";
import { findingsOf } from "../../reconcile/report.ts";
import { Run } from "../../reconcile/run.ts";
import { clusterOf, type Session } from "../session.ts";
import { policyOf, timeoutOf } from "./arguments.ts";
import { redacted } from "./change.ts";
import { handOver, listedIn } from "./handover.ts";
import type { Notes } from "./notes.ts";
import { type State, UNFINISHED, writeState } from "./state.ts";

export async function destroyManifest(
  session: Session,
  state: State,
  successor: Notes["successor"],
): Promise<Result<ManifestValues | null>> {
  const { values, records } = state;
  const isRetry = values.id?.endsWith(UNFINISHED) && successor !== undefined;
  const isSpared = !isRetry ? () => false : successor === "unknown" ? () => true : listedIn(successor);
  const spared = records.filter(({ ref }) => isSpared(ref));
  const departing = records.filter(({ ref }) => !isSpared(ref));

  const cluster = await clusterOf(session);
  if (departing.length > 0) cluster.prepareToWrite();
  const appNamespace = state.appNamespace ?? (await cluster.connection.defaultNamespace());
  const policy = policyOf(values, state.owner, appNamespace);
  const run = new Run(cluster, policy, records, timeoutOf(values, "delete"));
  try {
    const remaining = isRetry && successor !== "unknown" ? successor : [];
    await removeObjects(run, departing, [...remaining, ...spared.map(({ ref }) => ref)], false);
    if (policy.app && spared.length === 0) await settleParent(run, policy.app, undefined);
    handOver({ ...state, appNamespace, records: spared });
    return { values: null };
  } catch (error) {
    // What has gone is remembered as missing, so that a plan without -destroy shows the way back.
    const left = records.map((record) => run.recordOf(record.ref) ?? { ...record, absent: true });
    return { ...writeState({ ...state, records: left }), diagnostics: redacted(findingsOf(error), values) };
  } finally {
    run.close();
  }
}
