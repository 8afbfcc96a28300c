import { randomUUID } from "node:crypto";
import type { PatchValues } from "../../../schema/patch.ts";
import { diagnosticsOf } from "../../diagnostics.ts";
import { PatchOperation } from "../../engine/patch.ts";
import type { KubeObject } from "../../kube/object/identity.ts";
import { readPatches } from "../../kube/patch/documents.ts";
import { timeoutOf } from "../../lifecycle/arguments.ts";
import type { Session } from "../../lifecycle/session.ts";
import type { ApplyRequest, Result } from "../../plugin/api.ts";
import { locateAll, wantedBy } from "./arguments.ts";
import { masksOf, redactorOf, reported } from "./display.ts";
import { readState, withState } from "./state.ts";

/** Creates, updates or destroys. A destroy is an update to no documents. */
export async function applyPatch(
  session: Session,
  { prior, planned }: ApplyRequest<PatchValues>,
): Promise<Result<PatchValues | null>> {
  const values = planned ? { ...(planned as PatchValues), id: prior?.id ?? randomUUID() } : prior;
  if (values === null || (planned === null && !values.restore)) return { values: null };

  const { targets, isUnfinished } = readState(prior);
  const wanted = planned ? wantedBy(values, readPatches(values.content), prior) : [];
  const documents = wanted.map(({ document }) => document);
  const options = {
    owner: values.id ?? "",
    restores: values.restore === true,
    wait: values.wait === true,
    ...masksOf(values, documents),
  };
  const timeoutMs = timeoutOf(values, planned === null ? "delete" : prior ? "update" : "create");
  const operation = new PatchOperation(await session.connect(values.cluster), options, targets, timeoutMs);
  const quotable = (): KubeObject[] => [...documents, ...operation.seen.values()];
  operation.redact = (text) => redactorOf(values, targets, quotable())(text);
  const errors = await operation
    .race(locateAll(operation.cluster, wanted))
    .then((located) => operation.apply(located, isUnfinished))
    .then(() => [], diagnosticsOf)
    .finally(() => operation.close());

  const state = { targets: [...operation.targets.values()], isUnfinished: errors.length > 0 };
  const isGone = errors.length > 0 ? prior === null && state.targets.length === 0 : planned === null;
  return {
    values: isGone ? null : withState(errors.length > 0 ? (prior ?? values) : values, state),
    diagnostics: reported(
      operation.cluster,
      [...errors, ...operation.warnings.diagnostics()],
      [...targets, ...state.targets],
      (summaries) => redactorOf(values, targets, quotable(), summaries),
    ),
  };
}
