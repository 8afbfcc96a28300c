import { type Diagnostic, listSome } from "../diagnostics.ts";
import type { Cluster } from "../kubectl/cluster.ts";
import { ClusterError, hasCause } from "../kubectl/failure.ts";
import { differingPaths } from "../manifest/compare.ts";
import { groupKindOf, groupOf, isTerminating, type KubeObject } from "../manifest/identity.ts";
import { ignoresEverything } from "../manifest/ignored.ts";
import { textAt } from "../manifest/json.ts";
import { API_SERVICE, isBuiltIn, isKind, kindDefinedBy } from "../manifest/kinds.ts";
import { lastAppliedOf, marksOf } from "../manifest/marks.ts";
import { inWaves } from "../manifest/order.ts";
import { claim } from "./claims.ts";
import { type Suspect, withLiveValues } from "./drift.ts";
import { dryRun } from "./dry-run.ts";
import { announceFates, decidePrunes } from "./fate.ts";
import { type Policy, UNBORN } from "./policy.ts";
import { requireRecreation } from "./recreate.ts";
import { forEachObject, Notices } from "./report.ts";
import { marksFor, refuseOthersMember, requestFor, unmanagedPathsOf } from "./request.ts";
import { unlessAborted } from "./retry.ts";
import { type Change, pair, remainingOf, type Target } from "./targets.ts";
import { isHeld } from "./tracked.ts";

/** Asks the server what it would make of a change, and writes nothing. Returns warnings, and throws errors. */
export async function preview(cluster: Cluster, policy: Policy, change: Change): Promise<Diagnostic[]> {
  const pairing = unlessAborted(cluster.stopped, pair(cluster, policy, change));
  claim(
    policy.owner,
    pairing.then(({ targets }) => targets.map(({ ref }) => ref)),
  );
  const [{ targets, departing }] = await Promise.all([pairing, cluster.connection.requireSupportedVersion()]);
  inWaves(targets);

  const notices = new Notices();
  const remaining = remainingOf({ targets, departing }, policy);
  announceFates(decidePrunes(departing, remaining, policy), notices);

  const changing = targets.filter(({ needsWrite }) => needsWrite);
  // What the server knows of these kinds and groups is about to change.
  const redefined = new Set(
    changing.map(
      ({ object }) => kindDefinedBy(object) ?? (isKind(object, API_SERVICE) && textAt(object, "spec", "group")),
    ),
  );
  await forEachObject(changing, "the dry run failed", (target) =>
    unlessAborted(cluster.stopped, tryObject(cluster, policy, target, notices)).catch((error) => {
      if (!(error instanceof ClusterError) || hasCause(error, "setup", "unreachable", "unauthorized", "cancelled"))
        throw error;
      if (redefined.has(groupKindOf(target.ref)) || redefined.has(groupOf(target.ref))) {
        if (hasCause(error, "unknown field", "invalid")) doubt(notices, target, error);
      } else if (isDefinite(error, target)) throw error;
      else if (!hasCause(error, "missing prerequisite", "forbidden", "terminating", "exists", "conflict")) {
        doubt(notices, target, error);
      }
    }),
  );
  return notices.findings();
}

/** Whether nothing that the same apply does could make the server accept the object. */
function isDefinite(error: ClusterError, { ref }: Target): boolean {
  if (hasCause(error, "unknown field", "kind not served")) return isBuiltIn(ref);
  return hasCause(error, "invalid", "immutable", "field conflict");
}

function doubt(notices: Notices, { ref }: Target, error: ClusterError): void {
  const detail = "The server does not accept it now. The apply fails, unless something that it does first cures this.";
  notices.add(ref, "did not pass the dry run", detail, error.detail);
}

async function tryObject(cluster: Cluster, policy: Policy, target: Target, notices: Notices): Promise<void> {
  await cluster.discovery.require(target.ref);
  // A create that passes also shows that the object does not exist, which saves the read.
  const asNew = target.prior
    ? undefined
    : requestFor(target, undefined, marksFor(undefined, undefined, policy), policy);
  const refusal = asNew && (await dryRun(cluster, target.object, asNew, undefined).catch((error: Error) => error));
  if (asNew && !refusal) return;
  const live = await cluster.reader.read(target.ref);
  if (live === undefined && refusal) throw refusal;
  const request = requestFor(target, live, marksFor(target.prior, live, policy), policy);
  if (live === undefined) return dryRun(cluster, target.object, request, live);
  if (isTerminating(live)) return;

  refuseOthersMember(target.ref, live, policy);
  if (!isHeld(target.prior, live, policy.owner)) announceTakeover(notices, target, live);
  if (ignoresEverything(unmanagedPathsOf(target, policy))) return;
  if (target.prior?.imported) announceFirstUpdate(notices, { ...target, prior: target.prior, live }, policy);
  try {
    await dryRun(cluster, target.object, request, live);
  } catch (error) {
    // The real apply first tells kubectl which fields have left. This merge still had them.
    const isMergedBlind = !request.mode.serverSide && !lastAppliedOf(live) && target.prior?.document;
    if (hasCause(error, "invalid") && isMergedBlind) return doubt(notices, target, error);
    if (!hasCause(error, "immutable")) throw error;
    // A resource that replaces another finds the old objects gone, or its own, by the time it is applied.
    if (policy.owner === UNBORN && marksOf(live).owner !== undefined) return doubt(notices, target, error);
    await requireRecreation(cluster, policy, target, live, error);
    notices.add(target.ref, "will be deleted and created again", "An immutable field changes.", error.detail);
  }
}

function announceTakeover(notices: Notices, { ref }: Target, live: KubeObject): void {
  if (marksOf(live).owner === undefined) {
    const detail = "It is changed to match the content. On destroy it is released, not deleted, unless you import it.";
    notices.add(ref, "already exists and will be adopted", detail);
  } else {
    const detail =
      "Another resource owns it, or the one that this replaces. After this apply, only this one deletes it.";
    notices.add(ref, "has another owner and will be taken over", detail);
  }
}

/** An imported object shows only its identity, so its first plan cannot tell changed fields from the rest. */
function announceFirstUpdate(notices: Notices, suspect: Suspect, policy: Policy): void {
  const paths = differingPaths(suspect.object, withLiveValues(suspect, policy));
  const detail = "The plan shows imported objects in full for the first time. These are the fields that differ.";
  if (paths.length > 0) notices.add(suspect.ref, "differs from the content", detail, listSome(paths, 10));
}
