import type { DesiredObject } from "../../changeset/desired.ts";
import { fingerprintOf } from "../../changeset/drift.ts";
import { waitRuleFor } from "../../changeset/options.ts";
import { fingerprintIn, inState, unfinishedWorkOf } from "../../inventory/entry.ts";
import { type KubeObject, keyOf, type Ref, resourceVersionOf } from "../../kube/object/identity.ts";
import { CRD, expiresByItself, isKind } from "../../kube/object/kinds.ts";
import { dependenciesOf } from "../../kube/object/order.ts";
import { mayAwaitOperator } from "../../kube/status/operator.ts";
import { NOT_OBSERVED, READY, type Readiness } from "../../kube/status/readiness.ts";
import { type Check, checkReady } from "../../kube/status/wait-for.ts";
import type { Applied } from "../applied.ts";
import type { Operation } from "../operation.ts";
import { judgeOf, judgeReady } from "./judge.ts";
import { warnOfUnknownOutcome } from "./vanished.ts";
import { type Awaited, type Judge, waitFor } from "./wait.ts";

/** What an object must pass to be ready, or undefined if it is not waited for. */
export function checkFor({ options }: Operation, { ref }: DesiredObject, byDefault = options.wait): Check | undefined {
  const rule = waitRuleFor(options, ref);
  return rule ? rule.check : byDefault ? checkReady : undefined;
}

/** Records whether an object that has just been written is still to be waited for. */
export function recordWritten(operation: Operation, applied: Applied): void {
  const { ref, object, live } = applied;
  const check = checkFor(operation, applied);
  const hasExpired = live === undefined && expiresByItself(object);
  if (check && hasExpired && operation.inventory.get(ref)?.uid === "") warnOfUnknownOutcome(operation, ref);
  // Only the wait can ask its CRD.
  const isUndecided = check === checkReady && live !== undefined && mayAwaitOperator(live);
  record(operation, ref, isUndecided ? NOT_OBSERVED : check && !hasExpired ? check(live) : READY);
}

export function waitUntilReady(operation: Operation, objects: readonly Applied[]): Promise<void> {
  const unready = objects.filter(({ ref }) => {
    const entry = operation.inventory.get(ref);
    return entry && unfinishedWorkOf(entry);
  });
  const awaited = unready.map((one) => awaiting(operation, one, recording(operation, one, checkFor(operation, one))));
  return waitFor(operation, awaited, "ready");
}

export async function waitUntilEstablished(operation: Operation, written: readonly Applied[]): Promise<void> {
  const awaited = written.filter(({ ref }) => isKind(ref, CRD)).map((one) => awaiting(operation, one, checkReady));
  if (awaited.length === 0) return;
  await waitFor(operation, awaited, "established");
}

/** A dependency outside the content is waited for too: another resource may be creating it. */
export async function waitForDependencies(
  operation: Operation,
  phase: readonly DesiredObject[],
  all: readonly Applied[],
  awaitsOutsiders: boolean,
): Promise<void> {
  const needs = new Map(phase.flatMap(({ object }) => dependenciesOf(object)).map((ref) => [keyOf(ref), ref]));
  if (needs.size === 0) return;
  const declared = new Map(all.map((one) => [keyOf(one.ref), one]));
  const awaited = [...needs].flatMap(([key, ref]): Awaited | [] => {
    const own = declared.get(key);
    if (!own && !awaitsOutsiders) return [];
    return { ref, check: own ? recording(operation, own, checkFor(operation, own, true)) : judgeReady(operation) };
  });
  await waitFor(operation, awaited, "ready");
}

/** A judge that also records its verdict in the object's entry. */
function recording(operation: Operation, applied: Applied, check: Check | undefined): Judge {
  const judge = check && judgeOf(operation, applied, check);
  return async (live) => {
    const readiness = (await judge?.(live)) ?? READY;
    record(operation, applied.ref, readiness);
    if (!live && readiness.state === "failed")
      operation.inventory.update(applied.ref, (entry) => inState(entry, "missing"));
    // A later phase may depend on it too, and must not ask again what became of a Job that has gone.
    if (readiness.state === "ready" && expiresByItself(applied.object)) applied.live = undefined;
    return readiness;
  };
}

function record({ inventory }: Operation, ref: Ref, { state }: Readiness): void {
  inventory.update(ref, (entry) => inState(entry, state === "ready" ? "synced" : "unready"));
}

function awaiting({ inventory, options }: Operation, applied: Applied, check: Judge): Awaited {
  // A new status gives a new resource version. Recording it saves the next refresh from parsing the content.
  const onReady = (live: KubeObject | undefined): void =>
    inventory.update(applied.ref, (entry) => {
      const known = fingerprintIn(entry);
      if (!live || !known || resourceVersionOf(live) === known.resourceVersion) return entry;
      const fingerprint = fingerprintOf(applied, live, options);
      return fingerprint.digest === known.digest ? { ...entry, status: { ...entry.status, fingerprint } } : entry;
    });
  return { ref: applied.ref, check, onReady, live: applied.live };
}
