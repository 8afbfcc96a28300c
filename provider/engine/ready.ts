import type { DesiredObject } from "../changeset/desired.ts";
import { fingerprintOf } from "../changeset/drift.ts";
import { waitRuleFor } from "../changeset/options.ts";
import { fingerprintIn, inState, unfinishedWorkOf } from "../inventory/entry.ts";
import { type KubeObject, keyOf } from "../manifest/identity.ts";
import { textAt } from "../manifest/json.ts";
import { CRD, expiresByItself, isKind } from "../manifest/kinds.ts";
import { dependenciesOf } from "../manifest/order.ts";
import { READY } from "../manifest/readiness.ts";
import { type Check, checkReady } from "../manifest/wait-for.ts";
import type { Operation } from "./operation.ts";
import { type Awaited, waitFor } from "./wait.ts";
import type { Applied } from "./write.ts";

/** What an object must pass to be ready, or undefined if it is not waited for. */
export function checkFor(
  { options }: Operation,
  { ref, object }: DesiredObject,
  byDefault = options.wait,
): Check | undefined {
  const rule = waitRuleFor(options, ref);
  const check = rule ? rule.check : byDefault ? checkReady : undefined;
  return check && expiresByItself(object) ? (live) => (live ? check(live) : READY) : check;
}

/** A check that also records its verdict in the object's entry. */
export function recordReadiness({ inventory }: Operation, { ref }: DesiredObject, check: Check | undefined): Check {
  return (live) => {
    const readiness = check?.(live) ?? READY;
    inventory.update(ref, (entry) => inState(entry, readiness.state === "ready" ? "synced" : "unready"));
    return readiness;
  };
}

export function waitUntilReady(operation: Operation, objects: readonly Applied[]): Promise<void> {
  const unready = objects.filter(({ ref }) => {
    const entry = operation.inventory.get(ref);
    return entry && unfinishedWorkOf(entry);
  });
  const awaited = unready.map((one) =>
    awaiting(operation, one, recordReadiness(operation, one, checkFor(operation, one))),
  );
  return waitFor(operation, awaited, "ready");
}

export async function waitUntilEstablished(operation: Operation, written: readonly Applied[]): Promise<void> {
  const awaited = written.filter(({ ref }) => isKind(ref, CRD)).map((one) => awaiting(operation, one, checkReady));
  if (awaited.length === 0) return;
  await waitFor(operation, awaited, "established");
  operation.cluster.forgetKinds();
}

/** A dependency outside the content is waited for too: another resource may be creating it. */
export async function waitForDependencies(
  operation: Operation,
  phase: readonly DesiredObject[],
  all: readonly DesiredObject[],
): Promise<void> {
  const needs = new Map(phase.flatMap(({ object }) => dependenciesOf(object)).map((ref) => [keyOf(ref), ref]));
  if (needs.size === 0) return;
  const declared = new Map(all.map((one) => [keyOf(one.ref), one]));
  const awaited = [...needs].map(([key, ref]): Awaited => {
    const own = declared.get(key);
    return { ref, check: own ? recordReadiness(operation, own, checkFor(operation, own, true)) : checkReady };
  });
  await waitFor(operation, awaited, "ready");
}

function awaiting({ inventory, options }: Operation, applied: Applied, check: Check): Awaited {
  // A new status gives a new resource version. Recording it saves the next refresh from parsing the content.
  const onReady = (live: KubeObject | undefined): void =>
    inventory.update(applied.ref, (entry) => {
      const known = fingerprintIn(entry);
      if (!live || !known || textAt(live.metadata, "resourceVersion") === known.resourceVersion) return entry;
      const fingerprint = fingerprintOf(applied, live, options);
      return fingerprint.digest === known.digest ? { ...entry, status: { ...entry.status, fingerprint } } : entry;
    });
  return { ref: applied.ref, check, onReady, live: applied.live };
}
