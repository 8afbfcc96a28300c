import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { PatchValues } from "../../../schema/patch.ts";
import { hasCause } from "../../cluster/error.ts";
import { type Diagnostic, diagnosticsOf, listSome, warning } from "../../diagnostics.ts";
import type { ClusterContext } from "../../engine/context.ts";
import { forEachObject } from "../../engine/failures.ts";
import type { Wanted } from "../../engine/patch.ts";
import { previewPatch } from "../../engine/patch-preview.ts";
import { formatRef, uidOf } from "../../kube/object/identity.ts";
import { equal, isEmpty } from "../../kube/object/json.ts";
import { namesOf } from "../../kube/object/warnings.ts";
import { patchOf, readPatches } from "../../kube/patch/documents.ts";
import { fieldsOf } from "../../kube/patch/fields.ts";
import { formatPath } from "../../kube/patch/path.ts";
import { listKnownChanges } from "../../lifecycle/listings.ts";
import type { ClusterName, Session } from "../../lifecycle/session.ts";
import type { PlanRequest, Result } from "../../plugin/api.ts";
import { isWhollyKnown, type Pending, Unknown } from "../../plugin/values.ts";
import { locateAll, validateArguments, wantedBy } from "./arguments.ts";
import { changesOf } from "./changes.ts";
import { masksOf, redactorOf, reported } from "./display.ts";
import { readState } from "./state.ts";

type Config = Pending<PatchValues>;

export async function planPatch(
  session: Session,
  { prior, config, private: earlierClaimant }: PlanRequest<PatchValues>,
): Promise<Result<Config | null>> {
  const isMoving = prior && config && prior.cluster !== config.cluster;
  const isReplaced = isMoving && !(await holdsTargets(session, config.cluster, prior));
  const needsItsCluster = prior && (config === null || isReplaced ? prior.restore : !isMoving);
  // Connecting to a cluster that the provider no longer has fails the plan, as it would the apply.
  if (needsItsCluster && session.lacksCluster(prior.cluster)) await session.connect(prior.cluster);
  if (config === null) return { values: null };

  validateArguments(config);
  // A replacement is planned twice, and must not clash with itself.
  const claimant = prior?.id ?? (earlierClaimant || randomUUID());
  const planned: Config = {
    ...config,
    restore: config.restore ?? true,
    wait: config.wait ?? true,
    id: prior?.id ?? new Unknown(),
    changes: new Unknown(),
    manifests: new Unknown(),
    restore_data: new Unknown(),
  };
  const result = { values: planned, private: claimant };
  if (isReplaced) return { ...result, replace: ["cluster"] };
  const { content, namespace, sensitive_fields, sensitive_values, cluster } = config;
  if (content instanceof Unknown || !isWhollyKnown({ namespace, sensitive_fields, sensitive_values })) return result;

  const { targets } = readState(prior);
  const wanted = wantedBy(config, readPatches(content), prior);
  planned.manifests = Object.fromEntries(wanted.map(({ key, shown }) => [key, shown]));
  if (prior && isUnchanged(prior, planned, wanted)) {
    const isAtHand = session.isClusterKnown(prior.cluster) && !session.lacksCluster(prior.cluster);
    const diagnostics = isAtHand ? clashes(await session.connect(prior.cluster), claimant, targets) : [];
    return { values: prior, private: claimant, diagnostics };
  }
  const changes = changesOf(prior, wanted, {
    restores: planned.restore !== false,
    isMoving: prior?.namespace !== namespace,
  });
  if (isWhollyKnown(config)) planned.changes = isEmpty(changes) ? null : changes;
  const listed = isWhollyKnown(config) ? [] : listKnownChanges(`the patch of ${namesOf(wanted)}`, changes);
  if (cluster instanceof Unknown || !session.isClusterKnown(cluster)) return { ...result, diagnostics: listed };
  try {
    const context = await session.connect(cluster);
    // A missing kubeconfig fails here with its cause, which the errors of `locateAll` no longer carry.
    await context.cluster.context();
    const located = await context.stopping.race(locateAll(context.cluster, wanted));
    const documents = wanted.map(({ document }) => document);
    const options = { owner: claimant, restores: planned.restore === true, ...masksOf(planned, documents) };
    const { diagnostics, seen } = await context.stopping.race(previewPatch(context.cluster, located, targets, options));
    const all = [...clashes(context, claimant, located), ...diagnostics];
    const redactor = (summaries: string[]) => redactorOf(planned, targets, [...documents, ...seen], summaries);
    return { ...result, diagnostics: [...listed, ...reported(context.cluster, all, located, redactor)] };
  } catch (error) {
    if (prior || !hasCause(error, "no kubeconfig yet")) return { ...result, diagnostics: diagnosticsOf(error) };
    const detail = `${error.detail} The apply fails unless it writes the file first.`;
    return { ...result, diagnostics: [warning("The kubeconfig does not exist yet", detail)] };
  }
}

/** A content that differs only in how it is written changes nothing. */
function isUnchanged(prior: PatchValues, planned: Config, wanted: Wanted[]): boolean {
  const { targets, isUnfinished } = readState(prior);
  const isRecorded = ({ key, document }: Wanted): boolean =>
    targets.some((one) => one.key === key && equal(one.document, document));
  const comparable = (values: Config): unknown => ({ ...values, content: null, changes: null, restore_data: null });
  return (
    !isUnfinished &&
    targets.length === wanted.length &&
    wanted.every(isRecorded) &&
    isDeepStrictEqual(comparable(prior), comparable(planned))
  );
}

/** Whether another name leads to the very objects that were patched. */
async function holdsTargets(session: Session, name: ClusterName | Unknown, prior: PatchValues): Promise<boolean> {
  if (name instanceof Unknown || !session.isClusterKnown(name)) return false;
  const { cluster } = await session.connect(name);
  const matches = await forEachObject(readState(prior).targets, "read failed", async ({ ref, uid }) => {
    const live = await cluster
      .get(ref, { view: "metadata" })
      .catch((error) => (hasCause(error, "no kubeconfig yet") ? undefined : Promise.reject(error)));
    return live !== undefined && uidOf(live) === uid;
  });
  return matches.includes(true);
}

function clashes({ run }: ClusterContext, claimant: string, wanted: readonly Wanted[]): Diagnostic[] {
  return wanted.flatMap((one) => {
    const set = fieldsOf(patchOf(one.document)).flatMap(({ asks, path }) => (asks === "exist" ? [] : [path]));
    const paths = run.claimFields(claimant, one.ref, set).map(formatPath);
    const detail = `Both set ${listSome(paths, 20)}. Each will overwrite the other. Keep a field in one k8s_patch only.`;
    return paths.length > 0 ? warning(`${formatRef(one.ref)} has two patches on the same field`, detail) : [];
  });
}
