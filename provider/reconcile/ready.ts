import { type KubeObject, keyOf } from "../manifest/identity.ts";
import { textAt } from "../manifest/json.ts";
import { CRD, expiresByItself, isKind } from "../manifest/kinds.ts";
import { dependenciesOf } from "../manifest/order.ts";
import { READY } from "../manifest/readiness.ts";
import { selects } from "../manifest/selector.ts";
import { type Check, checkReady } from "../manifest/wait-for.ts";
import { fingerprintOf } from "./request.ts";
import type { Run } from "./run.ts";
import type { Target } from "./targets.ts";
import { type Awaited, waitFor } from "./wait.ts";

/** What an object must pass to be ready, or undefined if it is not waited for. */
export function checkFor(run: Run, { ref, object }: Target, byDefault = run.policy.wait): Check | undefined {
  const rule = run.policy.waitFor.find(({ selector }) => selects(selector, ref));
  const check = rule ? rule.check : byDefault ? checkReady : undefined;
  return check && expiresByItself(object) ? (live) => (live ? check(live) : READY) : check;
}

/** Judges an object, and notes the verdict in its record. */
export function noteReadiness(run: Run, target: Target, check: Check | undefined): Check {
  return (live) => {
    const readiness = check?.(live) ?? READY;
    const record = run.recordOf(target.ref);
    if (record) run.track({ ...record, pending: readiness.state === "ready" ? undefined : "not ready" });
    return readiness;
  };
}

export function waitUntilReady(run: Run, targets: readonly Target[]): Promise<void> {
  const unready = targets.filter(({ ref }) => run.recordOf(ref)?.pending);
  const awaited = unready.map((target) => awaiting(run, target, noteReadiness(run, target, checkFor(run, target))));
  return waitFor(run, awaited, "ready");
}

export async function waitUntilEstablished(run: Run, written: readonly Target[]): Promise<void> {
  const awaited = written.filter(({ ref }) => isKind(ref, CRD)).map((target) => awaiting(run, target, checkReady));
  if (awaited.length === 0) return;
  await waitFor(run, awaited, "established");
  run.cluster.discovery.forget();
}

/** A dependency outside the content is waited for too: another resource may be creating it. */
export async function waitForDependencies(run: Run, wave: readonly Target[], all: readonly Target[]): Promise<void> {
  const needs = new Map(wave.flatMap(({ object }) => dependenciesOf(object)).map((ref) => [keyOf(ref), ref]));
  if (needs.size === 0) return;
  const targets = new Map(all.map((target) => [keyOf(target.ref), target]));
  const awaited = [...needs].map(([key, ref]): Awaited => {
    const target = targets.get(key);
    return { ref, check: target ? noteReadiness(run, target, checkFor(run, target, true)) : checkReady };
  });
  await waitFor(run, awaited, "ready");
}

function awaiting(run: Run, target: Target, check: Check): Awaited {
  // A new status gives a new resource version. Noting it saves the next refresh from parsing the content.
  const onReady = (live: KubeObject | undefined): void => {
    const record = run.recordOf(target.ref);
    const version = textAt(live, "metadata", "resourceVersion");
    if (!live || !record || version === record.version) return;
    if (fingerprintOf(target, live, run.policy) === record.seen) run.track({ ...record, version });
  };
  return { ref: target.ref, check, onReady, live: target.written };
}
