import type { PatchValues } from "../../../schema/patch.ts";
import { hasCause } from "../../cluster/error.ts";
import { diagnosticsOf, warning } from "../../diagnostics.ts";
import { forEachObject } from "../../engine/failures.ts";
import { isTerminating, type KubeObject } from "../../kube/object/identity.ts";
import { isKind } from "../../kube/object/kinds.ts";
import { namesOf, ObjectWarnings } from "../../kube/object/warnings.ts";
import { driftedFields } from "../../kube/patch/change.ts";
import { patchOf } from "../../kube/patch/documents.ts";
import { fieldsOf } from "../../kube/patch/fields.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { Result } from "../../plugin/api.ts";
import { showLive } from "./display.ts";
import { readState, type Target } from "./state.ts";

/** Drift shows in `manifests` alone. An object that is gone loses its entry, so the plan patches its successor. */
export async function readPatch(session: Session, values: PatchValues): Promise<Result<PatchValues>> {
  const { targets } = readState(values);
  if (!session.isClusterKnown(values.cluster) || session.lacksCluster(values.cluster)) {
    const summary = `The patch of ${namesOf(targets) || "no object"} was not refreshed`;
    return {
      values,
      diagnostics: [warning(summary, "Its cluster's settings are not known, so the prior state is kept.")],
    };
  }
  const { cluster, stopping } = await session.connect(values.cluster);
  const warnings = new ObjectWarnings();
  try {
    const entries = await forEachObject(targets, "refresh failed", async (target) => {
      try {
        const live = await stopping.race(cluster.get(target.ref, { purpose: "refresh" }));
        return live && !isTerminating(live) ? [[target.key, show(values, target, live)]] : [];
      } catch (error) {
        if (!hasCause(error, "forbidden") || !isKind(target.ref, "secret")) throw error;
        warnings.add(target.ref, "may not be read", "Its state is kept as it was, so drift in it goes unseen.");
        return [[target.key, target.shown]];
      }
    });
    return {
      values: { ...values, manifests: Object.fromEntries(entries.flat()) },
      diagnostics: warnings.diagnostics(),
    };
  } catch (error) {
    return { values, diagnostics: diagnosticsOf(error) };
  }
}

function show(values: PatchValues, target: Target, live: KubeObject): string {
  const drifted = driftedFields(fieldsOf(patchOf(target.document)), target.change, live);
  return drifted.length > 0 ? showLive(values, target, live, drifted) : target.shown;
}
