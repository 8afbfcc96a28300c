import assert from "node:assert/strict";
import { Configuration } from "./configuration.ts";
import { withFaults } from "./faults.ts";
import { Outsider } from "./outsider.ts";
import { checkOutcome, checkTracked, checkWrite, namedAs, readPlan, unrecognisable } from "./promises.ts";
import { NAMES, RESOURCES } from "./sequences.ts";
import { apply, plan, startProvider } from "./terraform.ts";

const CALM = { edits: [], meddlings: [], order: RESOURCES };
const DESTROY = { ...CALM, edits: RESOURCES.map((resource) => ({ type: "remove resource", resource })) };

/**
 * Plays a sequence, then an apply without faults, then a destroy, and throws if a promise is broken. `connect` returns
 * a `Cluster` that lasts until a signal aborts. `tally` counts what has happened.
 */
export async function play({ declared, rounds }, connect, tally) {
  const ended = new AbortController();
  const cluster = connect(ended.signal);
  const run = new Run(declared, connect, new Outsider(cluster, (await cluster.context()).namespace), tally);
  try {
    for (const round of rounds) await run.round(round);
    if (!run.isSettled) await run.round(CALM);
    await run.round(DESTROY);
  } catch (error) {
    error.message += `\n\n${run.log.join("\n")}`;
    throw error;
  } finally {
    ended.abort();
  }
}

class Run {
  log = [];
  states = {};
  /** By object, the resources whose apply has succeeded with it, and that have declared it ever since. */
  holders = Object.fromEntries(NAMES.map((name) => [name, []]));
  written = new Set();
  isSettled = false;

  constructor(declared, connect, outsider, tally) {
    Object.assign(this, { configuration: new Configuration(declared), connect, outsider, tally });
  }

  note(event, details = "") {
    this.tally[event] = (this.tally[event] ?? 0) + 1;
    this.log.push(`${event} ${details}`);
  }

  async round(round) {
    const { configuration, outsider, holders } = this;
    this.note("round", JSON.stringify(round));
    this.isSettled = false;
    for (const edit of round.edits) configuration.edit(edit);
    for (const name of NAMES) holders[name] = holders[name].filter((one) => this.declares(one, name));
    for (const meddling of round.meddlings) {
      await outsider.meddle(meddling);
      if (meddling.type !== "patch") holders[meddling.name] = [];
    }
    if (round.meddlings.length > 0) {
      for (const uid of unrecognisable(await outsider.look(), this.states)) this.written.delete(uid);
    }

    const { changes, errors } = await this.plan(round.order, round.planFaults);
    if (errors.length > 0) return this.note("failed plan", errors[0].summary);
    const said = readPlan(changes);
    const before = await outsider.look();
    const hasSucceeded = await this.apply(changes, said, round);
    const after = await outsider.look();
    for (const name of said.released) {
      if (holders[name].length === 0) this.written.delete(after[name]?.metadata.uid);
    }
    checkTracked(after, this.states, this.written);
    if (!hasSucceeded) return;
    this.isSettled = true;

    checkOutcome(before, after, said, configuration);
    for (const name of NAMES.filter((one) => after[one] && holders[one].length > 0)) {
      const isSame = before[name]?.metadata.uid === after[name].metadata.uid;
      if (said.deleted.has(name)) this.note(isSame ? "move that kept the object" : "move that deleted first", name);
      if (said.recreated.has(name)) this.note("recreation", name);
      if (holders[name].length > 1) this.note("shared object", name);
      if (outsider.made.has(after[name].metadata.uid)) this.note("adopted object", name);
    }
    if (changes.every(({ action }) => action === "none")) return;
    const second = await this.plan(round.order);
    assert.deepEqual(second.errors, [], "the second plan failed");
    for (const { state, planned } of second.changes) {
      assert.deepEqual(planned.values, state.values, "the second plan is not empty");
    }
  }

  declares(resource, name) {
    return this.configuration.declarersOf(name).includes(resource);
  }

  plan(order, faults) {
    const onWrite = ({ ref }) => assert.fail(`the plan wrote ${ref.name}`);
    return this.withProvider({ faults, onWrite }, async (provider) => {
      const result = await plan(provider, this.configuration.configs(), this.states, order);
      for (const { name, action, planned } of result.changes) {
        this.log.push(`  plan ${name}: ${action} ${(planned.diagnostics ?? []).map(({ summary }) => `[${summary}]`)}`);
      }
      return result;
    });
  }

  async apply(changes, said, { isParallel, delays, applyFaults: faults }) {
    const { configuration, outsider, holders } = this;
    const onWrite = (write) => {
      const { verb, ref, after } = write;
      this.note(`write: ${verb}`, `${ref.name} ${Object.keys(after?.metadata.annotations ?? {})}`);
      checkWrite(write, { said, holders: holders[ref.name], configuration, outsider });
      if (verb === "create") this.written.add(after.metadata.uid);
    };
    return this.withProvider({ faults, delays, onWrite }, async (provider, stopped) => {
      const applyOne = async (change) => {
        if (stopped.aborted) return false;
        const { state, diagnostics, errors, isForgotten } = await apply(provider, change, stopped);
        // What the retry of a failed create has spared is then in no state. Its marks let the next apply take it up.
        if (isForgotten) for (const { uid } of change.state.values.inventory) this.written.delete(uid);
        this.states[change.name] = state;
        for (const name of namedAs("was released, not deleted", diagnostics)) said.released.add(name);
        const outcome = errors.map(({ summary, detail }) => `${summary}: ${detail}`);
        this.note(`${errors.length > 0 ? "failed " : ""}${change.action}`, `${change.name} ${outcome}`);
        assert(!outcome.join().includes("failed unexpectedly"), "the provider crashed");
        for (const name of NAMES.filter((one) => errors.length === 0 && this.declares(change.name, one))) {
          holders[name] = [...new Set([...holders[name], change.name])];
        }
        return errors.length === 0;
      };
      const results = [];
      for (const change of changes) results.push(isParallel ? applyOne(change) : await applyOne(change));
      return (await Promise.all(results)).every(Boolean);
    });
  }

  /** One provider process. What `onWrite` throws is kept from it, because it would make a diagnostic of that. */
  async withProvider({ onWrite, ...options }, use) {
    const stop = new AbortController();
    const broken = [];
    const cluster = withFaults(this.connect(stop.signal), {
      ...options,
      interrupt: () => stop.abort(),
      onFault: (fault, method) => this.note(`fault: ${fault}`, method),
      onWrite(write) {
        try {
          onWrite(write);
        } catch (error) {
          broken.push(error);
        }
      },
    });
    const result = await use(startProvider(cluster, stop.signal), stop.signal).finally(() => stop.abort());
    if (broken.length > 0) throw broken[0];
    return result;
  }
}
