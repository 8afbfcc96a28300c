import assert from "node:assert/strict";
import fc from "fast-check";
import { job } from "../objects.ts";
import { chartArguments, OPTIONAL_API } from "./charts.ts";
import { withFaults } from "./faults.ts";
import { MemoryCluster } from "./memory-cluster.ts";
import { Outsider } from "./outsider.ts";
import { namedAs, namesIn, readPlan } from "./promises.ts";
import { documentOf, meddling, NAMES, step, version } from "./sequences.ts";
import { apply, configOf, plan, startProvider, typeOf } from "./terraform.ts";

// Manifests, charts and a patch over the same few objects, with time between each plan and its apply.

const RESOURCES = ["a", "b", "chart-x", "chart-y", "patch"];
const EVENTS = ["pre-install,pre-upgrade", "post-install,post-upgrade", "pre-delete", "post-delete"];
const POLICIES = ["before-hook-creation", "hook-succeeded"];

const record = (fields) => fc.record(fields, { noNullPrototype: true });
const resource = fc.constantFrom(...RESOURCES);
const hook = record({ event: fc.constantFrom(...EVENTS), policy: fc.constantFrom(...POLICIES) });
/** What an object is to a chart. The other types declare all but the absent ones. */
const role = fc.oneof(
  { weight: 6, arbitrary: fc.constant("absent") },
  { weight: 4, arbitrary: fc.constant("object") },
  { weight: 3, arbitrary: fc.constant("optional") },
  { weight: 3, arbitrary: hook },
);
const declaration = record({
  roles: fc.tuple(...NAMES.map(() => role)),
  job: fc.option(hook, { freq: 2 }),
  version,
  consents: fc.subarray(["allow_prune", "allow_recreate", "take_ownership"]),
});

const meanwhile = fc.oneof(
  step(3, "meddle", { meddling }),
  step(3, "leave", { resource }),
  step(1, "join", { resource, declaration }),
  step(2, "toggle API", {}),
);
const round = record({
  /** Null destroys. */
  goals: fc.uniqueArray(fc.tuple(resource, fc.option(declaration)), {
    minLength: 1,
    maxLength: 3,
    selector: ([name]) => name,
  }),
  events: fc.array(meanwhile, { maxLength: 3 }),
});
export const mixedSequence = fc.noBias(fc.array(round, { minLength: 3, maxLength: 7 }));

/** Plays a sequence, and throws if an apply deletes what its plan did not name. `tally` counts what has happened. */
export async function playMixed(rounds, tally) {
  const run = new MixedRun(tally);
  try {
    for (const { goals, events } of rounds) await run.round(goals, events);
  } catch (error) {
    error.message += `\n\n${run.log.join("\n")}`;
    throw error;
  }
}

class MixedRun {
  log = [];
  states = {};
  cluster = Object.assign(new MemoryCluster(), { apiVersions: [OPTIONAL_API] });
  outsider = new Outsider(this.cluster, "model");

  constructor(tally) {
    this.tally = tally;
  }

  note(event, details = "") {
    this.tally[event] = (this.tally[event] ?? 0) + 1;
    this.log.push(`${event} ${details}`);
  }

  /** Plans some resources, as `-target` does, lets the events happen, and applies the plans that have succeeded. */
  async round(goals, events = []) {
    const { cluster, states } = this;
    const configs = Object.fromEntries(goals.map(([name, goal]) => [name, goal && configFor(name, goal)]));
    const provider = startProvider(cluster, new AbortController().signal);
    const plans = [];
    for (const [name, goal] of goals) {
      const { changes, errors } = await plan(provider, configs, states, [name]);
      const said = changes.flatMap(({ planned }) => planned.diagnostics ?? []).map(({ summary }) => `[${summary}]`);
      this.note(errors.length > 0 ? "failed plan" : "plan", `${name} ${JSON.stringify(goal)} ${said}`);
      if (errors.length === 0) plans.push(...changes);
    }
    // Terraform refuses a plan whose state has changed, so what happens meanwhile is the work of other states.
    for (const event of events.filter((one) => !(one.resource in configs))) await this.happen(event);
    await this.apply(plans);
  }

  async happen(event) {
    const { cluster } = this;
    this.note(`meanwhile: ${event.type}`, JSON.stringify(event.meddling ?? event.resource));
    if (event.type === "meddle") await this.outsider.meddle(event.meddling);
    else if (event.type === "toggle API") cluster.apiVersions = cluster.apiVersions.length > 0 ? [] : [OPTIONAL_API];
    else await this.round([[event.resource, event.declaration ?? null]]);
  }

  async apply(changes) {
    const writes = [];
    const cluster = withFaults(this.cluster, { onWrite: (write) => writes.push(write) });
    const stop = new AbortController();
    const provider = startProvider(cluster, stop.signal);
    for (const change of changes) {
      const { name, action } = change;
      const { state, diagnostics, errors } = await apply(provider, change, stop.signal);
      this.states[name] = state;
      const outcome = errors.map(({ summary, detail }) => `${summary}: ${detail}`).join();
      const done = writes.map(({ verb, ref }) => `${verb} ${ref.name}`);
      this.note(`${typeOf(name)}: ${outcome ? "failed " : ""}${action}`, `${name} (${done}) ${outcome}`);
      assert(!outcome.includes("failed unexpectedly"), "the provider crashed");
      if (namedAs("stays until the next apply", diagnostics).length > 0) this.note("deletion put off");
      if (outcome.includes("a plan cannot show that it would be recreated")) this.note("recreation refused");
      this.checkDeletes(change, writes.splice(0));
    }
    stop.abort();
    await this.outsider.look();
  }

  checkDeletes(change, writes) {
    const made = new Set(writes.filter(({ verb }) => verb === "create").map(({ after }) => after.metadata.uid));
    const said = readPlan([change]);
    const hooks = hooksNamedBy(change.planned);
    const named = {
      deleted: said.deleted,
      recreated: said.mayBeRecreated,
      mayGo: said.mayGo,
      listed: said.listedAsGoing,
      destroyed: said.destroyed,
      // That a hook runs does not say that stored data goes.
      hooks: new Set([
        ...namesIn(hooks).filter((name) => name !== "volume"),
        ...(hooks.match(/(?<=Job\/)[\w-]+/g) ?? []),
      ]),
    };
    for (const { verb, ref, before } of writes) {
      if (verb !== "delete" || !before || made.has(before.metadata.uid)) continue;
      assert.notEqual(typeOf(change.name), "patch", `a patch deleted ${ref.name}`);
      if (ref.name.startsWith(`sh.helm.release.v1.${change.name}.`)) continue;
      const how = Object.keys(named).find((key) => named[key].has(ref.name));
      assert(how, `${change.name} deleted ${ref.name}, and its plan did not name that`);
      this.note(`named as ${how}`, ref.name);
    }
  }
}

/** The text that lists a plan's hooks. A destroy has no `changes`, and warns of them. */
function hooksNamedBy({ values, diagnostics = [] }) {
  const warnings = diagnostics.filter(({ summary }) => summary.includes("will run hooks"));
  return [values?.changes?.["(release)"], ...warnings.map(({ detail }) => detail)].join("\n");
}

function configFor(name, { roles, job: jobHook, version: one, consents }) {
  const documentsAs = (isWanted) =>
    NAMES.flatMap((each, index) => (isWanted(roles[index]) ? documentOf(each, one) : []));
  const timeouts = { create: "3s", update: "3s", delete: "3s" };
  const textOf = (documents) => documents.map((document) => JSON.stringify(document)).join("\n---\n");
  if (typeOf(name) === "patch") {
    const labels = { patched: `v${one.value}` };
    const targets = [
      documentOf("settings", one),
      ...documentsAs((its) => its === "optional").filter(({ kind }) => kind !== "ConfigMap"),
    ];
    const documents = targets.map(({ apiVersion, kind, metadata }) => ({
      apiVersion,
      kind,
      metadata: { name: metadata.name, labels },
    }));
    return configOf(name, { content: textOf(documents), timeouts });
  }
  const args = { timeouts, ...Object.fromEntries(consents.map((key) => [key, key === "take_ownership" || ["*"]])) };
  if (typeOf(name) === "manifest") {
    const documents = documentsAs((its) => its !== "absent");
    return documents.length > 0 ? configOf(name, { ...args, content: textOf(documents) }) : null;
  }
  const hooks = NAMES.flatMap((each, index) => (roles[index].event ? asHook(documentOf(each, one), roles[index]) : []));
  const documents = [
    ...documentsAs((its) => its === "object"),
    ...hooks,
    ...(jobHook ? [asHook(job(name), jobHook)] : []),
  ];
  const optional = documentsAs((its) => its === "optional");
  const source = chartArguments({ documents, optional: optional.length > 0 ? optional : undefined });
  return configOf(name, { ...args, ...source, name, namespace: "model" });
}

function asHook(document, { event, policy }) {
  const annotations = { "helm.sh/hook": event, "helm.sh/hook-delete-policy": policy };
  return { ...document, metadata: { ...document.metadata, annotations } };
}
