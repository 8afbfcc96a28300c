import { randomUUID } from "node:crypto";
import type { PatchValues } from "../../../schema/patch.ts";
import { type Diagnostic, diagnosticsOf } from "../../diagnostics.ts";
import { forEachObject } from "../../engine/failures.ts";
import { waitFor } from "../../engine/wait/wait.ts";
import { keyOf } from "../../kube/object/identity.ts";
import { readPatches } from "../../kube/patch/documents.ts";
import { checkReady } from "../../kube/status/wait-for.ts";
import { timeoutOf } from "../../lifecycle/arguments.ts";
import type { ClusterName, Session } from "../../lifecycle/session.ts";
import type { ApplyRequest, Result } from "../../plugin/api.ts";
import { locateAll, wantedBy } from "./arguments.ts";
import { redacted } from "./display.ts";
import { PatchOperation } from "./operation.ts";
import type { SharedPatches } from "./shared.ts";
import { readState, withState } from "./state.ts";

/** Creates, updates or destroys. A destroy is an update to no documents. */
export async function applyPatch(
  session: Session,
  sharedOn: (cluster: ClusterName) => SharedPatches,
  { prior, config }: ApplyRequest<PatchValues>,
): Promise<Result<PatchValues | null>> {
  const values = config
    ? { ...config, id: prior?.id ?? randomUUID(), restore: config.restore ?? true, wait: config.wait ?? true }
    : prior;
  if (values === null || (config === null && !values.restore)) return { values: null };

  const { targets, isUnfinished } = readState(prior);
  const wanted = config ? wantedBy(config, readPatches(config.content), prior) : [];
  const timeoutMs = timeoutOf(values, config === null ? "delete" : prior ? "update" : "create");
  const context = await session.connect(values.cluster);
  const operation = new PatchOperation(context, timeoutMs, sharedOn(values.cluster), targets, values.restore === true);
  const errors: Diagnostic[] = [];
  try {
    const located = await operation.race(locateAll(context.cluster, wanted));
    const patched = await forEachObject(
      located,
      () => operation.describeEnd("patch"),
      (one) => operation.patch(one),
    );
    const dropped = targets.filter((target) => !patched.some(({ ref }) => keyOf(ref) === keyOf(target.ref)));
    await forEachObject(
      dropped,
      () => operation.describeEnd("restore"),
      (target) => operation.release(target),
    );
    const awaited = patched.filter(({ isWritten }) => values.wait && (isWritten || isUnfinished));
    await waitFor(
      operation,
      awaited.map(({ ref }) => ({ ref, check: checkReady })),
      "ready",
    );
  } catch (error) {
    errors.push(...diagnosticsOf(error));
  } finally {
    operation.close();
  }

  const state = { targets: [...operation.targets.values()], isUnfinished: errors.length > 0 };
  const isGone = errors.length > 0 ? prior === null && state.targets.length === 0 : config === null;
  const seen = [...wanted.map(({ document }) => document), ...operation.seen.values()];
  return {
    values: isGone ? null : withState(errors.length > 0 ? (prior ?? values) : values, state),
    diagnostics: redacted([...errors, ...operation.warnings.diagnostics()], values, targets, seen),
  };
}
