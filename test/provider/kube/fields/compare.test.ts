import { expect, test } from "vitest";
import { withDrift } from "../../../../provider/kube/fields/compare.ts";

const SAME = Symbol("no drift");
const named = (...names) => ({ env: names.map((name) => ({ name })) });

test.for([
  ["a default", { a: 1 }, { a: 1, b: 2 }, {}, SAME],
  ["dropped zeros", { a: [], b: { c: false }, d: "", e: null }, { e: "defaulted" }, {}, SAME],
  [
    "respelled quantities",
    { limits: { cpu: 0.5, memory: "1024Mi" } },
    { limits: { cpu: "500m", memory: "1Gi" } },
    {},
    SAME,
  ],
  ["a changed quantity", { limits: { cpu: 0.5 } }, { limits: { cpu: "501m" } }, {}, { limits: { cpu: "501m" } }],
  ["text that only looks like a quantity", { value: "1" }, { value: "1000m" }, {}, { value: "1000m" }],
  ["a removed field", { a: 1, b: 2 }, { a: 1 }, {}, { a: 1 }],
  ["a field that the annotation declares", { a: 1 }, { a: 1, b: 2 }, { previous: { b: 2 } }, { a: 1, b: 2 }],
  ["an item that another added", named("a"), named("x", "a"), {}, SAME],
  ["the same in a custom resource, shown last", named("a"), named("x", "a"), { replacesLists: true }, named("a", "x")],
  ["an added argument", { args: ["a"] }, { args: ["a", "b"] }, {}, { args: ["a", "b"] }],
  [
    "a webhook's rewrite",
    { a: "x", b: 1 },
    { a: "y", b: 2 },
    { merged: { value: { a: "y", b: 1 } } },
    { a: "x", b: 2 },
  ],
  [
    "a field that the merge would drop",
    { r: [{ a: 1 }] },
    { r: [{ a: 1, b: 2 }] },
    { merged: { value: { r: [{ a: 1 }] } } },
    { r: [{ a: 1, b: 2 }] },
  ],
])("%s", ([, declared, live, evidence, expected]) => {
  expect(withDrift(declared, live, { replacesLists: false, ...evidence })).toEqual(
    expected === SAME ? declared : expected,
  );
});
