import { unlessGone } from "../kubectl/failure.ts";
import { isTerminating, type KubeObject, keyOf, type Ref, refOf, uidOf } from "../manifest/identity.ts";
import { listAt, textAt } from "../manifest/json.ts";
import { marksOf } from "../manifest/marks.ts";
import { inDeletionWaves } from "../manifest/order.ts";
import { READY, waiting } from "../manifest/readiness.ts";
import { isClaimedByAnother } from "./claims.ts";
import { decideFates, decidePrunes } from "./fate.ts";
import { forEachObject } from "./report.ts";
import type { Run } from "./run.ts";
import { sighted, type Tracked } from "./tracked.ts";
import { type Awaited, waitFor } from "./wait.ts";

interface Present extends Tracked {
  object: KubeObject;
}

/** Deletes or releases objects, in reverse waves. `isPrune` demands consent for those that hold data. */
export async function removeObjects(
  run: Run,
  departing: readonly Tracked[],
  remaining: readonly Ref[],
  isPrune: boolean,
): Promise<void> {
  const step = (): string => run.describeEnd("delete");
  const found = await forEachObject(departing, step, (record) => run.retry(() => inspect(run, record)));
  const declared = new Set(remaining.map(keyOf));
  const present: Present[] = [];
  for (const record of found) {
    // Until its first refresh, another provider's state may give a cluster-scoped object a namespace.
    if (
      record &&
      record.ref.namespace !== refOf(record.object).namespace &&
      declared.has(keyOf(refOf(record.object)))
    ) {
      run.forget(record.ref);
    } else if (record) present.push(record);
  }
  const fates = (isPrune ? decidePrunes : decideFates)(present, remaining, run.policy);

  const spared = present.filter((record) => fates.get(record)?.action !== "delete");
  // Namespaces and CRDs come first. Left behind by a failure, they would be deleted with what was released before them.
  for (const wave of inDeletionWaves(spared).reverse()) {
    await forEachObject(
      wave,
      () => run.describeEnd("release"),
      async (record) => {
        if (fates.get(record)?.action === "release") await run.retry(() => release(run, record.object));
        run.forget(record.ref);
      },
    );
  }

  const waves = inDeletionWaves(present.filter((record) => fates.get(record)?.action === "delete"));
  for (const [index, wave] of waves.entries()) {
    const going = await forEachObject(wave, step, (record) => {
      let current = index === 0 ? record : undefined;
      return run.retry(async () => {
        // kubectl deletes by name, so the look that permits it must be fresh.
        const fresh = current ?? (await inspect(run, record));
        current = undefined;
        if (fresh?.standing !== "own") return [];
        if (!isTerminating(fresh.object))
          await run.cluster.commands.delete(refOf(fresh.object), run.policy.cascade, run.signal);
        return { ...untilGone(fresh.object), onReady: () => run.forget(record.ref) };
      });
    });
    await waitFor(run, going.flat(), "gone");
    for (const { ref } of wave) run.forget(ref);
  }
}

/** Passes once this very object has gone, even if another has taken its name. */
export function untilGone(object: KubeObject): Awaited {
  return {
    ref: refOf(object),
    check: (live) => (live === undefined || uidOf(live) !== uidOf(object) ? READY : waiting(whatHolds(live))),
  };
}

async function inspect(run: Run, record: Tracked): Promise<Present | undefined> {
  const object = await run.read(record.ref);
  if (object === undefined) {
    run.forget(record.ref);
    return undefined;
  }
  const seen = sighted(record, object, run.policy.owner);
  const isWanted = await isClaimedByAnother(record.ref, run.policy.owner);
  return { ...seen, object, standing: isWanted ? "foreign" : seen.standing };
}

async function release(run: Run, object: KubeObject): Promise<void> {
  await run.cluster.commands.changeMarks(refOf(object), marksOf(object), {}, run.signal).catch(unlessGone);
}

export function whatHolds(live: KubeObject): string {
  const finalizers = [...listAt(live, "metadata", "finalizers"), ...listAt(live, "spec", "finalizers")];
  // A Namespace's conditions say what is left in it.
  const remarks = listAt(live, "status", "conditions")
    .filter((condition) => live.kind === "Namespace" && textAt(condition, "status") === "True")
    .map((condition) => `\n  ${textAt(condition, "message")}`);
  const holders = finalizers.length > 0 ? `held by the finalizers ${finalizers.join(", ")}` : "still there";
  return `it is being deleted, and is ${holders}${remarks.join("")}`;
}
