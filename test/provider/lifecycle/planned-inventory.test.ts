import { expect, test } from "vitest";
import { itemOf } from "../../../provider/inventory/codec.ts";
import { completeInventory, planInventory, planObjects } from "../../../provider/lifecycle/planned-inventory.ts";
import { Unknown } from "../../../provider/plugin/values.ts";
import { desiredOf, entryOf, optionsWith } from "../../support/inventory.ts";
import { configMap, job } from "../../support/objects.ts";

const itemsOf = (entries) => entries.map(({ ref, uid }) => itemOf(ref, uid));
function plan(documents, entries, args, hasUnknownOverride = false) {
  const objects = planObjects(documents.map(desiredOf), entries, optionsWith(args), () => hasUnknownOverride);
  return planInventory(objects, itemsOf(entries));
}
const membersOf = (planned) => (planned instanceof Unknown ? planned.members() : planned);

const [one, two] = ["1", "2"].map((k) => configMap("a", { k }));
const allowed = { allow_recreate: ["configmap"] };
test.for([
  ["is new", false, one],
  ["is missing", false, one, entryOf(one, { status: { state: "missing" } })],
  ["has never been seen", false, one, entryOf(one, { uid: "" })],
  ["someone has recreated", false, one, entryOf(one, { ownership: "foreign" })],
  ["changes", true, two, entryOf(one)],
  ["may be recreated, but does not change", true, one, entryOf(one), allowed],
  [
    "may be recreated, and changes where it is ignored",
    true,
    two,
    entryOf(one),
    { ...allowed, ignore_fields: ["data.k"] },
  ],
  ["may be recreated, and changes", false, two, entryOf(one), allowed],
  ["may be recreated, and has drifted", false, one, entryOf(one, { status: { state: "drifted" } }), allowed],
  ["may be recreated, and has an unknown override", false, one, entryOf(one), allowed, true],
  ["is a Job, and changes", false, job("run", "migrate:2"), entryOf(job("run"))],
])("the uid of an object that %s is known: %s", ([, isKnown, document, entry, ...more]) => {
  const [{ uid }] = membersOf(plan([document], entry ? [entry] : [], ...more));
  expect(uid).toEqual(isKnown ? "uid" : expect.any(Unknown));
});

test.for([
  ["", "cab", "cab"],
  ["abcdefg", "gfedcba", "abcdefg"],
  ["abcdefg", "abcdeXfg", "abcdeXfg"],
  ["abcdefg", "Xabcdefg", "abcdefgX"],
  ["abcdefg", "abcdfg", "abcdfg"],
  ["abcdefg", "bcdefg", "gbcdef"],
  ["abcdefg", "cdefg", "fgcde"],
  ["abcdefg", "Xbcdefg", "Xbcdefg"],
  ["abcdefg", "XYacdefg", "aXcdefgY"],
])("from %j to the documents %j, few items move: %j", ([before, documents, expected]) => {
  const [applied, declared] = [before, documents].map((names) => [...names].map((name) => configMap(name)));
  const planned = plan(
    declared,
    applied.map((document) => entryOf(document)),
  );
  expect(
    membersOf(planned)
      .map(({ name }) => name)
      .join(""),
  ).toBe(expected);
});

const placed = (namespace) => configMap("a", {}, { namespace });
const written = (namespace, uid) => entryOf(placed(namespace), { uid });

test("the apply fills in what was unknown, and tells namesakes apart", () => {
  const planned = plan([placed(""), placed("old")], [written("old", "1")]);
  const [old, created, other] = [written("old", "1"), written("context", "2"), entryOf(configMap("other"))];
  expect(completeInventory(planned, [other, old, created])).toEqual({
    inventory: itemsOf([created, old]),
    entries: [created, old, other],
  });
});

test.for([
  ["recreated", [written("shop", "surprise")]],
  ["gone", []],
])("the apply returns a known item as planned, though the object is %s", ([, entries]) => {
  const planned = plan([placed("shop")], [written("shop", "1")]);
  expect(completeInventory(planned, entries)).toEqual({ inventory: itemsOf([written("shop", "1")]), entries });
});

test.for([new Unknown(), null])("there is nothing to complete without planned items (%#)", (planned) => {
  expect(completeInventory(planned, [entryOf(one)])).toBeUndefined();
});
