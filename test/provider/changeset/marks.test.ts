import { expect, test } from "vitest";
import { marksFor, marksWithout } from "../../../provider/changeset/marks.ts";
import { entryOf, heldBy, liveOf, memberOf, optionsWith } from "../../support/inventory.ts";
import { ADOPTED, configMap, holderMark } from "../../support/objects.ts";

const OWNER = "terraform-provider-k8s/owner";
const holding = (id, hold) => ({ [holderMark(id)]: JSON.stringify(hold) });
const document = configMap("a");
const entry = (more) => entryOf(document, more);
const live = (annotations, metadata) => liveOf(document, annotations, metadata);
const imported = (more) => entry({ origin: { type: "imported", ...more } });
const adopted = { [ADOPTED]: "true" };
const [shop] = Object.values(memberOf("shop").labels);

test.for([
  ["a new object", undefined, undefined, {}],
  ["an object created here", entry(), live(heldBy("me")), {}],
  ["one that has lost its marks", entry(), live(), {}],
  ["one that was there already", undefined, live(), { adopted: true }],
  ["one that someone has recreated", entry(), live({}, { uid: "new" }), { adopted: true }],
  ["an adopted one", entry(), live({ ...heldBy("me"), ...adopted }), { adopted: true }],
  ["an adopted one that has lost its marks", entry({ origin: { type: "adopted" } }), live(), { adopted: true }],
  ["an adopted one that is created again", entry({ origin: { type: "adopted" } }), undefined, {}],
  ["an imported one", imported({ formerHolders: ["a", "b"] }), live({ ...heldBy("a", "b"), ...adopted }), {}],
  ["an apply_only one", imported({ applyOnly: true }), live(), { adopted: true }],
  ["an apply_only one that is created again", imported({ applyOnly: true }), undefined, { adopted: true }],
  ["another resource's", undefined, live(heldBy("a")), { holders: ["a", "me"] }],
  [
    "one that another adopted",
    undefined,
    live({ ...heldBy("a"), ...adopted }),
    { holders: ["a", "me"], adopted: true },
  ],
  ["a shared one", entry(), live(heldBy("me", "a", "b")), { holders: ["a", "b", "me"] }],
  ["a shared one that is created again", entry({ sharedWith: ["a"] }), undefined, { holders: ["a", "me"] }],
  ["one that an earlier release has marked", undefined, live({ [OWNER]: "a" }), { holders: ["a", "me"] }],
  ["one that a failed create has abandoned", undefined, live(holding("a", { isAbandoned: true })), {}],
  ["one that is taken", undefined, live(heldBy("a", "b")), {}, { take_ownership: true }],
  [
    "one of the same application",
    undefined,
    live(holding("a", { isMember: true }), memberOf("shop")),
    { app: shop },
    { app: "shop" },
  ],
  [
    "a member that an earlier release has marked",
    undefined,
    live({ [OWNER]: "a" }, memberOf("shop")),
    { app: shop },
    { app: "shop" },
  ],
  ["one of the same release", undefined, live(holding("a", { release: "default/shop" })), {}, { name: "shop" }],
  ["one that joins an application", undefined, live(heldBy("a")), { app: shop, holders: ["a", "me"] }, { app: "shop" }],
])("the marks of %s", ([, known, found, expected, args]) => {
  const marks = marksFor(known, found, optionsWith(args));
  expect({ ...marks, holders: Object.keys(marks.holders).toSorted() }).toEqual({
    holders: ["me"],
    adopted: false,
    ...expected,
  });
});

test.for([
  ["that is shared", live(heldBy("a", "me")), { holders: ["a"] }],
  ["that an earlier release has marked", live({ ...heldBy("me"), [OWNER]: "a" }), { holders: ["a"] }],
  ["that was adopted", live({ ...heldBy("a", "me"), ...adopted }), { holders: ["a"], adopted: true }],
  ["of its application", live(heldBy("a", "me"), memberOf("shop")), { holders: ["a"] }, { app: "shop" }],
  ["of another application", live(heldBy("a", "me"), memberOf("shop")), { holders: ["a"], app: shop }, { app: "blog" }],
])("a resource takes only its own marks off an object %s", ([, found, expected, args]) => {
  const marks = marksWithout(found, optionsWith(args));
  expect({ ...marks, holders: Object.keys(marks.holders) }).toEqual({ adopted: false, ...expected });
});
