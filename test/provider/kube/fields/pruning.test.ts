import { expect, test } from "vitest";
import { narrowingsOf, prunedFieldsOf } from "../../../../provider/kube/fields/pruning.ts";

const TEXT = { type: "string" };
const OPEN = { "x-kubernetes-preserve-unknown-fields": true };
const map = (properties, more = {}) => ({ type: "object", properties, ...more });
const list = (items, more = {}) => ({ type: "array", items, ...more });
const version = (name, spec, more = {}) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: { openAPIV3Schema: map({ spec }) },
  ...more,
});
const crd = (versions, more = {}) => ({ spec: { versions, ...more } });
const lost = (before, after, spec) =>
  narrowingsOf(before, after).flatMap((one) =>
    prunedFieldsOf({ apiVersion: "a/v1", kind: "A", metadata: { name: "a" }, spec }, one),
  );

test.for([
  ["a field that is held", map({ a: TEXT, b: TEXT }), map({ a: TEXT }), { a: "1", b: "2" }, ["spec.b"]],
  ["a field that is not", map({ a: TEXT, b: TEXT }), map({ a: TEXT }), { a: "1" }, []],
  ["a default", map({ b: { default: "x" } }), map({}), { b: "x" }, []],
  ["another value than the default", map({ b: { default: "x" } }), map({}), { b: "y" }, ["spec.b"]],
  ["defaults in a default", map({ b: map({ c: { default: 1 } }, { default: {} }) }), map({}), { b: { c: 1 } }, []],
  ["an empty map that was chosen", map({ b: map({}) }), map({}), { b: {} }, ["spec.b"]],
  ["in items", list(map({ a: TEXT })), list(map({})), [{ a: "1" }, { a: "2" }], ["spec[*].a"]],
  ["unknown fields become preserved", map({ b: TEXT }), map({}, OPEN), { b: "2" }, []],
  ["they stop being preserved", map({}, OPEN), map({ a: TEXT }), { a: "1", "b.c": "2" }, ['spec["b.c"]']],
  ["a preserved one gets a schema", map({}, OPEN), map({ a: map({}) }, OPEN), { a: { b: 1 }, c: 1 }, ["spec.a.b"]],
  ["a list preserves its items' fields", list(map({ a: TEXT })), list(map({}), OPEN), [{ a: "1" }], []],
  ["properties become a table", map({ a: TEXT }), { additionalProperties: TEXT }, { a: "1" }, []],
  ["a table becomes properties", { additionalProperties: TEXT }, map({ a: TEXT }), { a: "1", b: "2" }, ["spec.b"]],
  [
    "in a table's values",
    { additionalProperties: map({ a: TEXT }) },
    { additionalProperties: map({}) },
    { x: { a: "1" } },
    ["spec.x.a"],
  ],
  [
    "an embedded resource keeps its identity",
    map({}, OPEN),
    map({}, { "x-kubernetes-embedded-resource": true }),
    { kind: "A", metadata: { name: "a" }, data: 1 },
    ["spec.data"],
  ],
])("%s", ([, before, after, spec, fields]) => {
  expect(lost(crd([version("v1", before)]), crd([version("v1", after)]), spec)).toEqual(fields);
});

test("a schema that only gains fields and descriptions needs no look at the objects", () => {
  const before = map({ a: list(map({ b: TEXT })), open: map({}, OPEN) });
  const after = map({ a: list(map({ b: TEXT, c: TEXT })), d: TEXT, open: map({}, { ...OPEN, description: "x" }) });
  expect(narrowingsOf(crd([version("v1", before)]), crd([version("v1", after)]))).toEqual([]);
});

test("a new stored version loses what it lacks, unless a webhook converts", () => {
  const [wide, narrow] = [map({ a: TEXT }), map({})];
  const before = crd([version("v1", wide)]);
  const moved = [version("v1", wide, { storage: false }), version("v2", narrow, { storage: true })];
  expect(lost(before, crd(moved), { a: "1" })).toEqual(["spec.a"]);
  expect(lost(before, crd(moved, { conversion: { strategy: "Webhook" } }), { a: "1" })).toEqual([]);
  expect(lost(before, crd([version("v1", wide), version("v2", narrow)]), { a: "1" })).toEqual([]);
  expect(lost(crd([version("v1", wide), version("v0", wide)]), before, { a: "1" })).toEqual([]);
});
