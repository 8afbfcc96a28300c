import type { PatchValues } from "../../../schema/patch.ts";
import { warning } from "../../diagnostics.ts";
import type { Target } from "../../engine/patch.ts";
import { refreshPatch } from "../../engine/patch-refresh.ts";
import type { KubeObject } from "../../kube/object/identity.ts";
import { namesOf } from "../../kube/object/warnings.ts";
import { driftedFields } from "../../kube/patch/change.ts";
import { patchOf } from "../../kube/patch/documents.ts";
import { fieldsOf } from "../../kube/patch/fields.ts";
import { listDrift } from "../../lifecycle/listings.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { Result } from "../../plugin/api.ts";
import { showLive } from "./display.ts";
import { readState, withState } from "./state.ts";

/** Drift is stored in `manifests` alone. An object that is gone loses its entry, so the plan patches its successor. */
export async function readPatch(session: Session, values: PatchValues): Promise<Result<PatchValues>> {
  const { targets, isUnfinished } = readState(values);
  if (!session.isClusterKnown(values.cluster) || session.lacksCluster(values.cluster)) {
    const summary = `The patch of ${namesOf(targets) || "no object"} was not refreshed`;
    return {
      values,
      diagnostics: [warning(summary, "Its cluster's settings are not known, so the prior state is kept.")],
    };
  }
  const refreshed = await refreshPatch(await session.connect(values.cluster), values.id ?? "", targets);
  const present = refreshed.targets.filter(({ key }) => refreshed.live.has(key));
  const manifests = Object.fromEntries(present.map((one) => [one.key, show(values, one, refreshed.live.get(one.key))]));
  const state = { targets: refreshed.targets, isUnfinished: isUnfinished || refreshed.isBehind };
  const drifted = refreshed.targets.filter(({ key, shown }) => manifests[key] !== shown);
  const diagnostics = [...refreshed.diagnostics, ...listDrift(drifted, values.manifests, manifests)];
  return { values: { ...withState(values, state), manifests }, diagnostics };
}

function show(values: PatchValues, target: Target, live: KubeObject | undefined): string {
  if (!live || !target.change) return target.shown;
  const drifted = driftedFields(fieldsOf(patchOf(target.document)), target.change, live);
  return drifted.length > 0
    ? showLive(
        values,
        target,
        live,
        drifted.map(({ path }) => path),
      )
    : target.shown;
}
