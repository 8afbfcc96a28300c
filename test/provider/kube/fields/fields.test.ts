import { expect, test } from "vitest";
import { parseField, takeField } from "../../../../provider/kube/fields/fields.ts";
import { parseSelector, selects } from "../../../../provider/kube/fields/selector.ts";
import { parseDuration } from "../../../../provider/kube/parse/duration.ts";

test.for([
  ["*", true],
  ["DEPLOYMENT", true],
  ["deployment.apps/web", true],
  ["deployment/shop/web", true],
  ["deployment/*", true],
  ["deployment.other.io", false],
  ["deployment/Web", false],
  ["deployment/other/web", false],
])("the selector %s: %s", ([text, expected]) => {
  const ref = { apiVersion: "apps/v1", kind: "Deployment", namespace: "shop", name: "web" };
  expect(selects(parseSelector(text, "keep"), ref)).toBe(expected);
});

test.for(["", "a//b:x", "a/b/c/d:x", "spec..x", "spec[", "metadata.annotations.a.io/b", "deployment:"])(
  "refuses the field %j",
  (text) => {
    expect(() => parseField(text, "ignore_fields")).toThrow(/Invalid (field|selector) .* in ignore_fields/);
  },
);

test("a name may hold colons, and so may a quoted key", () => {
  expect(parseField('clusterrole/system:a:metadata.labels["b:c"]', "test")).toMatchObject({
    selector: { name: "system:a" },
    path: [{ key: "metadata" }, { key: "labels" }, { key: "b:c" }],
  });
});

const items = (...pairs) => ({ l: pairs.map(([name, v]) => (v === undefined ? { name } : { name, v })) });

test.for([
  ["a.b", { a: { b: 1 } }, { a: { b: 2 } }, undefined, { a: { b: 2 } }],
  ["a.b", { a: { b: 1 } }, {}, undefined, { a: {} }],
  ["a.b", {}, { a: { b: 2 } }, undefined, {}],
  ["a.b", {}, { a: { b: 2 } }, { a: { b: 1 } }, { a: { b: 2 } }],
  ["l[name=x].v", items(["x", 1], ["y", 1]), items(["y", 3], ["x", 2]), undefined, items(["x", 2], ["y", 1])],
  ["l[*].v", items(["x", 1], ["new", 1]), items(["x", 2]), undefined, items(["x", 2], ["new", 1])],
  ["l[0].v", items(["x", 1], ["y", 1]), undefined, undefined, items(["x"], ["y", 1])],
  ["l.1.v", items(["x", 1], ["y", 1]), items(["y", 3], ["x", 2]), undefined, items(["x", 1], ["y", 3])],
  ["l.[1].v", items(["x", 1], ["y", 1]), undefined, undefined, items(["x", 1], ["y"])],
  ["l.*.v", items(["x", 1], ["y", 1]), undefined, undefined, items(["x"], ["y"])],
  ["l.2.v", items(["x", 1]), undefined, undefined, items(["x", 1])],
  ['l["0"].v', items(["x", 1]), undefined, undefined, items(["x", 1])],
  ["data.8080", { data: { 8080: "a", 9090: "b" } }, undefined, undefined, { data: { 9090: "b" } }],
  ["data.007", { data: { "007": "a", 7: "b" } }, undefined, undefined, { data: { 7: "b" } }],
  ["data.0a", { data: { "0a": "a", 0: "b" } }, undefined, undefined, { data: { 0: "b" } }],
])("takes %s into %j from %j", ([path, target, source, previous, expected]) => {
  expect(takeField(target, parseField(path, "test").path, source, previous)).toEqual(expected);
});

test("durations", () => {
  expect(["90s", "1h30m", "1.5m", null].map((text) => parseDuration(text, "t"))).toEqual([
    90_000, 5_400_000, 90_000, 600_000,
  ]);
  for (const text of ["", "90", "0s", "5 min", "-1s"])
    expect(() => parseDuration(text, "t")).toThrow("Invalid duration in t");
});
