import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { holdersOf } from "../../../provider/kube/object/marks.ts";
import { readState } from "../../../provider/lifecycle/state.ts";
import { NAMES } from "./sequences.ts";

const RELEASED = "will be released, not deleted";
const MAY_GO = "will be released, or deleted";

export const namesIn = (text) => NAMES.filter((name) => text.includes(`/${name}`));

/** The objects that warnings with these words in their summary name. */
export function namedAs(words, diagnostics = []) {
  const found = diagnostics.filter(({ summary }) => summary.includes(words));
  // A summary that starts with its objects leaves those after the third to the detail.
  return found.flatMap(({ summary, detail }) => namesIn(summary.startsWith(words) ? summary : summary + detail));
}

/** What a reader learns from a plan, as sets of object names. */
export function readPlan(changes) {
  const all = (namesOf) => new Set(changes.flatMap(namesOf));
  const warned = (words) => all(({ planned }) => namedAs(words, planned.diagnostics));
  const listed = (pattern) =>
    all(({ action, planned }) =>
      Object.entries((action !== "none" && planned.values?.changes) || {}).flatMap(([key, text]) =>
        pattern.test(text) ? namesIn(key.startsWith("(") ? text : key) : [],
      ),
    );
  return {
    deleted: warned("Will be deleted"),
    recreated: warned("Will be recreated:"),
    mayBeRecreated: warned("Will be recreated"),
    released: warned("will be released"),
    mayGo: warned(MAY_GO),
    changed: listed(/./),
    listedAsGoing: listed(/^(?:delete|release, or|\w+, or recreate)/),
    // Terraform itself shows the objects of a resource that it destroys.
    destroyed: all(({ action, state, planned }) => {
      if (action !== "delete" && action !== "replace") return [];
      const released = namedAs(RELEASED, planned.diagnostics);
      return namesIn(Object.keys(state.values.manifests).join()).filter((name) => !released.includes(name));
    }),
  };
}

/** Holds at the moment of each write. `holders` are the resources that have applied the object and still declare it. */
export function checkWrite({ verb, ref: { name }, before, after }, { said, holders, configuration, outsider }) {
  if (after && !isDeepStrictEqual(contentOf(before), contentOf(after))) {
    assert(said.changed.has(name), `${name} was changed, and the plan did not show that`);
  }
  if (verb !== "delete" || !before) return;
  const declarers = configuration.declarersOf(name).map((resource) => configuration.resources[resource]);
  const isRecreation = said.mayBeRecreated.has(name) && declarers.length > 0;
  const isNamed = isRecreation || said.deleted.has(name) || said.destroyed.has(name) || said.mayGo.has(name);
  assert(isNamed, `${name} was deleted, and the plan did not name it`);
  assert(said.listedAsGoing.has(name) || said.destroyed.has(name), `${name} was deleted, and changes did not say so`);
  assert(isRecreation || holders.length === 0, `${name} was deleted while ${holders} declared it`);
  const hasConsent = isRecreation && declarers.some(({ allow_recreate }) => allow_recreate);
  assert(hasConsent || !outsider.made.has(before.metadata.uid), `${name} was deleted, and was somebody else's`);
}

/** Holds after any apply. `written` has the uids of objects that were written, less those released as planned. */
export function checkTracked(lives, states, written) {
  const tracked = Object.values(states).flatMap((state) => (state ? readState(state, () => {}).entries : []));
  for (const [name, { metadata }] of Object.entries(lives)) {
    const isTracked = tracked.some(({ ref }) => ref.name === name);
    assert(isTracked || !written.has(metadata.uid), `${name} was written, and is in no state`);
  }
}

/** The uids of objects that bear no mark and whose uid no state has learnt. Nothing can tell who made them. */
export function unrecognisable(lives, states) {
  const known = Object.values(states).flatMap((state) =>
    state ? readState(state, () => {}).entries.map(({ uid }) => uid) : [],
  );
  const unmarked = Object.values(lives).filter((live) => holdersOf(live).length === 0);
  return unmarked.map(({ metadata }) => metadata.uid).filter((uid) => !known.includes(uid));
}

/** Holds after an apply without errors. */
export function checkOutcome(before, after, said, configuration) {
  for (const name of NAMES) {
    const isSame = before[name] !== undefined && before[name].metadata.uid === after[name]?.metadata.uid;
    if (configuration.declarersOf(name).length > 0) {
      assert(holds(after[name], configuration.documentOf(name)), `${name} is not as it is declared`);
      assert(!isSame || !said.recreated.has(name), `${name} was not recreated, though the plan said so`);
    } else {
      assert(!isSame || !said.deleted.has(name) || said.released.has(name), `${name} was not deleted as planned`);
    }
  }
}

function contentOf(object) {
  return object && { ...object, metadata: object.metadata.labels, status: undefined };
}

function holds(live, declared) {
  if (typeof declared !== "object" || Array.isArray(declared)) return isDeepStrictEqual(live, declared);
  return Object.entries(declared).every(([key, value]) => holds(live?.[key], value));
}
