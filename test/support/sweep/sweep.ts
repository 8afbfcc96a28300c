import assert from "node:assert/strict";

/** What may happen to one write. With `ends`, Terraform is killed or interrupted. With `lands`, the server has it. */
const FAULTS = [
  { name: "death before", ends: "SIGKILL", lands: false },
  { name: "death after", ends: "SIGKILL", lands: true },
  { name: "SIGINT during", ends: "SIGINT", lands: true },
  { name: "a lost answer to", lands: true },
  { name: "a 503 for", lands: false },
];

/**
 * Runs a scenario with no fault, and then with each fault at each of its writes. Returns the cases, what went wrong in
 * them, and which of the two exceptions they met. `choose` narrows the faults.
 *
 * `stage.open(scenario, count)` gives that many clusters in which `given` has been applied. Its methods act on all of
 * them, and return a result for each:
 * - `run(declaration, faults)` applies, or with null destroys: `{ errors, warnings, writes, started, hasState }`.
 * - `look()` takes snapshots.
 * - `hasChanges(declaration)` plans, on a stage where that is cheap.
 */
export async function sweep(stage, scenario, choose = (faults) => faults) {
  const [reference] = await play(stage, scenario, [undefined]);
  checkReference(scenario, reference);
  const { writes } = reference.faulted;
  const all = FAULTS.flatMap((fault) =>
    writes.map((write, at) => ({ ...fault, at, label: `write ${at + 1}, ${write}`, isLast: at === writes.length - 1 })),
  );
  const faults = choose([...all, ...(stage.moreFaults?.(reference.faulted) ?? [])]);
  const report = { writes: writes.length, cases: faults.length, failures: [], traces: [] };
  const exceptions = new Set();
  for (const batch of stage.batchesOf(faults)) {
    for (const [index, trace] of (await play(stage, scenario, batch)).entries()) {
      const fault = batch[index];
      report.traces.push(trace);
      try {
        for (const exception of check(scenario, fault, trace, reference)) exceptions.add(exception);
      } catch (error) {
        const runs = ["faulted", "again", "destroy"].map((run) => `${run}: ${JSON.stringify(trace[run])}`);
        report.failures.push([`${fault.name} ${fault.label}: ${error.message}`, ...runs].join("\n"));
      }
    }
  }
  return { ...report, exceptions: [...exceptions] };
}

/** Brings some new clusters to where a scenario starts. */
export async function reachGiven(clusters, { given, killedAt }, count) {
  if (killedAt !== undefined) await clusters.run(given, Array(count).fill({ ...FAULTS[0], at: killedAt }));
  for (const { errors } of given ? await clusters.run(given) : []) {
    assert.equal(errors.length > 0, given.fails === true, String(errors));
  }
}

async function play(stage, scenario, faults) {
  const { goal, next } = scenario;
  const clusters = await stage.open(scenario, faults.length);
  const columns = {
    faulted: await clusters.run(goal, faults),
    afterFault: next === null ? await clusters.look() : [],
    again: await clusters.run(next),
    afterAgain: await clusters.look(),
    hasChanges: (next && !next.fails && (await clusters.hasChanges?.(next))) || [],
    destroy: next === null ? [] : await clusters.run(null),
    afterDestroy: next === null ? [] : await clusters.look(),
  };
  return faults.map((_, index) => Object.fromEntries(Object.entries(columns).map(([key, all]) => [key, all[index]])));
}

/** A reference that did nothing, or left things behind, would make every comparison with it worthless. */
function checkReference({ goal, existing }, { faulted, afterAgain, afterDestroy = afterAgain }) {
  assert.equal(faulted.errors.length > 0, goal?.fails === true, `without a fault: ${faulted.errors}`);
  assert.notEqual(faulted.writes.length, 0);
  assert.deepEqual(afterDestroy.revisions, {});
  const left = Object.keys(afterDestroy.objects).filter((key) => !/^(job|customresourcedefinition)\//.test(key));
  assert.equal(left.length, existing.length, `without a fault, ${left} are left`);
  for (const { data, metadata } of existing.filter(({ kind }) => kind === "ConfigMap")) {
    assert.deepEqual(afterDestroy.objects[`configmap/${metadata.name}`].data, data);
  }
}

/** Throws unless a case has ended as the reference did. Returns the exceptions that it has met. */
function check(scenario, fault, trace, reference) {
  const { faulted, again, afterAgain, destroy, afterDestroy } = trace;
  const fails = scenario.goal?.fails === true;
  const isReverted = scenario.next !== scenario.goal;
  assert(faulted.hasMetFault, "the fault was not met");
  if (!fault.ends && !fault.mayFail) assert.equal(faulted.errors.length > 0, fails, "it was not ridden out");
  assert.equal(again.errors.length > 0, fails, "the next run did not end as it should");
  assert(!trace.hasChanges, "the plan after the next run is not empty");
  // The Job of a pre-delete hook that was given up stays until the destroy that follows.
  const objects = ({ objects: all }) => (isReverted ? { ...all, "job/backup": undefined } : all);
  assert.deepEqual(objects(afterAgain), objects(reference.afterAgain));
  // A run that fails or is reverted makes revisions of its own, and how many came before depends on the fault.
  const history = ({ revisions }) => (fails || isReverted ? outcomeOf(revisions) : revisions);
  assert.deepEqual(history(afterAgain), history(reference.afterAgain));
  const exceptions = checkHooks(scenario, trace, reference) ? ["announced again"] : [];
  if (destroy === undefined) return exceptions;

  assert.deepEqual(destroy.errors, []);
  if (!isInWindow(scenario, fault, trace)) {
    assert.deepEqual(afterDestroy, reference.afterDestroy);
    return exceptions;
  }
  assert.deepEqual(afterDestroy, afterAgain);
  for (const key of Object.keys(afterDestroy.objects)) {
    const command = new RegExp(`kubectl delete ${key.replace("/", "(\\.\\w+)?/")} --namespace `);
    assert.match(destroy.warnings.join("\n"), command);
  }
  return ["window"];
}

/** Terraform has died between the last write of a plain manifest's create and the record of its result. */
function isInWindow({ type, goal }, { ends, lands, isLast }, { faulted }) {
  return type === "manifest" && !goal.args.app && ends === "SIGKILL" && lands && isLast && !faulted.hasState;
}

function outcomeOf(revisions) {
  const statuses = Object.values(revisions);
  return { latest: statuses.at(-1), open: statuses.filter((status) => !["failed", "superseded"].includes(status)) };
}

/** Returns whether the pre-delete hook has run twice, as it may if the plan says so and the release is still whole. */
function checkHooks({ given, goal, next }, { faulted, afterFault, again, destroy }, reference) {
  const isAnnounced = ({ warnings }) => warnings.some((text) => /will run hooks.*pre-delete: /s.test(text));
  for (const run of [again, destroy].filter(Boolean)) {
    assert.equal(run.started.includes("backup"), isAnnounced(run), "the plan is wrong about the pre-delete hook");
  }
  if (goal?.fails || next !== goal) {
    for (const { started } of [faulted, again]) assert.deepEqual(started, [...new Set(started)], "a Job ran twice");
    if (destroy) assert.deepEqual(destroy.started, reference.destroy.started);
    return false;
  }
  const isRepeated = faulted.started.includes("backup") && isAnnounced(again);
  for (const { kind, metadata } of isRepeated ? given.documents.filter(({ kind }) => kind !== "Job") : []) {
    assert(afterFault.objects[`${kind.toLowerCase()}/${metadata.name}`], "a backup ran after objects had gone");
  }
  assert.deepEqual([...faulted.started, ...again.started.slice(isRepeated ? 1 : 0)], reference.faulted.started);
  return isRepeated;
}
