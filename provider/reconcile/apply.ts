import { setMaxListeners } from "node:events";
import { hasCause } from "../kubectl/failure.ts";
import { type KubeObject, keyOf, type Ref } from "../manifest/identity.ts";
import { at, type Json, listAt } from "../manifest/json.ts";
import { CRD, expiresByItself, isKind } from "../manifest/kinds.ts";
import { dependenciesOf, inWaves } from "../manifest/order.ts";
import { READY } from "../manifest/readiness.ts";
import { selects } from "../manifest/selector.ts";
import { type Check, checkReady } from "../manifest/wait-for.ts";
import { recordMembers } from "./app.ts";
import { decideFates, requirePruneConsent } from "./fate.ts";
import { removeObjects } from "./remove.ts";
import { forEachObject } from "./report.ts";
import { retrying, unlessAborted } from "./retry.ts";
import type { Run } from "./run.ts";
import { type Change, type Pairing, pair, type Target } from "./targets.ts";
import { isHeld, sighted } from "./tracked.ts";
import { type Awaited, waitFor } from "./wait.ts";
import { writeObject } from "./write.ts";

const LAST_LOOK_MS = 3000;

/** Writes in waves, waits, then prunes. Whether or not it throws, `run.records` says what exists. */
export async function converge(run: Run, change: Change): Promise<void> {
  const pairing = await run.retry(() => unlessAborted(run.signal, pair(run.cluster, run.policy, change)));
  const { targets, departing } = pairing;
  const refs = (): Ref[] => targets.map(({ ref }) => ref);
  const waves = inWaves(targets);
  requirePruneConsent(
    decideFates(
      departing.filter(({ absent }) => !absent),
      refs(),
      run.policy,
    ),
    run.policy,
  );
  noteWorkAhead(run, targets, change);

  try {
    const results = new Map<Target, KubeObject | undefined>();
    const makeRoom = roomMaker(run, pairing);
    const { app } = run.policy;
    const appWave = waves.findIndex((wave) => wave.some(({ ref }) => keyOf(ref) === `namespace/${app?.namespace}`)) + 1;
    for (const [index, wave] of waves.entries()) {
      if (app && index === appWave) await recordMembers(run, app, refs());
      await writeWave(
        run,
        wave.filter(({ needsWrite }) => needsWrite),
        targets,
        results,
        makeRoom,
      );
    }
    const unready = targets.filter(({ ref }) => run.recordOf(ref)?.pending);
    await waitFor(
      run,
      unready.map((target) => awaited(run, target, checkFor(run, target), results.get(target))),
      "ready",
    );
  } catch (error) {
    await settleDoubts(run);
    throw error;
  }
  await removeObjects(
    run,
    departing.filter(({ ref }) => run.recordOf(ref)),
    refs(),
    true,
  );
}

/** What a failure must leave for the next plan to show, even though the documents are the same. */
function noteWorkAhead(run: Run, targets: readonly Target[], change: Change): void {
  for (const target of targets) {
    const { prior, needsWrite, key, shown, object, ref } = target;
    if (prior === undefined) continue;
    if (!needsWrite) {
      const pending = change.hasNewWaitRule(ref) && checkFor(run, target) ? "not ready" : undefined;
      run.track({ ...prior, key, ref, shown, document: object, pending });
    } else if (change.rewritesAll || prior.document === undefined) {
      run.track({ ...prior, pending: prior.pending ?? "not written" });
    }
  }
}

async function writeWave(
  run: Run,
  wave: readonly Target[],
  all: readonly Target[],
  results: Map<Target, KubeObject | undefined>,
  makeRoom: (target: Target) => Promise<void>,
): Promise<void> {
  await waitForDependencies(run, wave, all);

  // When one object fails for good the others stop retrying, but writes that are under way finish.
  const giveUp = new AbortController();
  const patience = AbortSignal.any([run.signal, giveUp.signal]);
  setMaxListeners(0, patience);
  await forEachObject(
    wave,
    () => run.describeEnd("apply"),
    async (target) => {
      const attempt = (): Promise<KubeObject | undefined> =>
        writeObject(run, target).catch(async (error) => {
          if (hasCause(error, "allocated")) await makeRoom(target);
          throw error;
        });
      const live = await retrying(patience, attempt).catch((error) => {
        giveUp.abort();
        throw error;
      });
      results.set(target, live);
      const record = run.recordOf(target.ref);
      const check = checkFor(run, target);
      if (record && check && check(live).state !== "ready") run.track({ ...record, pending: "not ready" });
    },
  );

  const definitions = wave.filter(({ ref }) => isKind(ref, CRD));
  if (definitions.length === 0) return;
  await waitFor(
    run,
    definitions.map((target) => ({ ref: target.ref, check: checkReady, live: results.get(target) })),
    "established",
  );
  run.cluster.discovery.forget();
}

/** A dependency outside the content is waited for too: another resource may be creating it. */
async function waitForDependencies(run: Run, wave: readonly Target[], all: readonly Target[]): Promise<void> {
  const needs = new Map(wave.flatMap(({ object }) => dependenciesOf(object)).map((ref) => [keyOf(ref), ref]));
  if (needs.size === 0) return;
  const targets = new Map(all.map((target) => [keyOf(target.ref), target]));
  const dependencies = [...needs].map(([key, ref]): Awaited => {
    const target = targets.get(key);
    return target ? awaited(run, target, checkFor(run, target, true), undefined) : { ref, check: checkReady };
  });
  await waitFor(run, dependencies, "ready");
}

function checkFor(run: Run, { ref, object }: Target, byDefault = run.policy.wait): Check | undefined {
  const rule = run.policy.waitFor.find(({ selector }) => selects(selector, ref));
  const check = rule ? rule.check : byDefault ? checkReady : undefined;
  return check && expiresByItself(object) ? (live) => (live ? check(live) : READY) : check;
}

function awaited(run: Run, { ref }: Target, check: Check | undefined, live: KubeObject | undefined): Awaited {
  const mark = (pending: "not ready" | undefined): void => {
    const record = run.recordOf(ref);
    if (record && record.pending !== pending) run.track({ ...record, pending });
  };
  return {
    ref,
    live,
    check(current) {
      const readiness = check?.(current) ?? READY;
      mark(readiness.state === "ready" ? undefined : "not ready");
      return readiness;
    },
  };
}

/** Prunes, ahead of their turn, the departing Services that hold a port or an address which a target asks for. */
function roomMaker(run: Run, { targets, departing }: Pairing): (target: Target) => Promise<void> {
  const holdings = (service: Json | undefined): Json[] =>
    [
      at(service, "spec", "clusterIP"),
      at(service, "spec", "healthCheckNodePort"),
      ...listAt(service, "spec", "clusterIPs"),
      ...listAt(service, "spec", "ports").map((port) => at(port, "nodePort")),
    ].flatMap((value) => (value && value !== "None" ? [value] : []));

  return async ({ object }) => {
    const services = departing.filter(({ ref }) => isKind(ref, "service") && run.recordOf(ref));
    const lives = await Promise.all(services.map(({ ref }) => run.read(ref)));
    const holders = services.filter((_, index) =>
      holdings(lives[index]).some((held) => holdings(object).includes(held)),
    );
    await removeObjects(
      run,
      holders,
      targets.map(({ ref }) => ref),
      true,
    );
  };
}

/** After a failure, looks once more at objects whose write may or may not have happened. */
async function settleDoubts(run: Run): Promise<void> {
  const signal = AbortSignal.timeout(LAST_LOOK_MS);
  const doubtful = run.records.filter(({ pending }) => pending === "not written");
  await Promise.allSettled(
    doubtful.map(async (record) => {
      const live = await unlessAborted(signal, run.cluster.reader.read(record.ref));
      if (live && (record.uid || isHeld(record, live, run.policy.owner)))
        run.track(sighted(record, live, run.policy.owner));
      // Still remembered, in case the write lands late.
      else run.track({ ...record, absent: true });
    }),
  );
}
