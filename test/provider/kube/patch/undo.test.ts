import fc from "fast-check";
import { expect, test } from "vitest";
import { changeBetween, driftedFields } from "../../../../provider/kube/patch/change.ts";
import { fieldsOf } from "../../../../provider/kube/patch/fields.ts";
import { mergePatch } from "../../../../provider/kube/patch/merge.ts";
import { formatPath } from "../../../../provider/kube/patch/path.ts";
import { undo } from "../../../../provider/kube/patch/undo.ts";
import { object, widget } from "../../../support/objects.ts";
import { data, env, mapOf, patches, pod, pods, text } from "../../../support/patches.ts";

const bare = object("v1", "ConfigMap", "a");
const spec = (fields) => widget("a.io", "a", fields);
const dns = (...ports) => object("v1", "Service", "a", { spec: { ports } });
const [udp, tcp] = ["UDP", "TCP"].map((protocol) => ({ port: 53, protocol }));

function patched(before, patch) {
  const after = mergePatch(before, patch).object;
  return { after, change: changeBetween(before, after, fieldsOf(patch)) };
}

test.each([
  [
    "a key beside another's new one",
    data({ a: "1" }),
    data({ a: "2" }),
    data({ a: "2", b: "1" }),
    data({ a: "1", b: "1" }),
    [],
  ],
  [
    "a key that was changed since",
    data({ a: "1" }),
    data({ a: "2", b: "2" }),
    data({ a: "3", b: "2" }),
    data({ a: "3" }),
    ["data.a"],
  ],
  [
    "a key that was removed since",
    data({ a: "1", b: "1" }),
    data({ a: "2" }),
    data({ b: "1" }),
    data({ b: "1" }),
    ["data.a"],
  ],
  ["a key that is back already", data({ a: "1" }), data({ a: "2" }), data({ a: "1" }), data({ a: "1" }), []],
  ["a removed key whose map has gone", data({ a: "1", b: "1" }), data({ a: null }), bare, data({ a: "1" }), []],
  ["a new map that another has added to", bare, data({ a: "1" }), data({ a: "1", b: "1" }), data({ b: "1" }), []],
  [
    "a map that another patch made",
    spec({ x: 1, m: { a: 1 } }),
    spec({ m: { b: 1 } }),
    spec({ x: 1, m: { b: 1 } }),
    spec({ x: 1 }),
    [],
  ],
  [
    "a map that was empty",
    spec({ m: {} }),
    spec({ m: { b: 1 } }),
    spec({ m: { b: 1 }, x: 1 }),
    spec({ m: {}, x: 1 }),
    [],
  ],
  [
    "a structure that has gone",
    spec({ m: { a: 1, b: 1 } }),
    spec({ m: { a: null } }),
    spec({ x: 1 }),
    spec({ x: 1 }),
    ["spec.m"],
  ],
  [
    "a custom resource's list",
    spec({ l: [1] }),
    spec({ l: [2] }),
    spec({ l: [2, 3] }),
    spec({ l: [2, 3] }),
    ["spec.l"],
  ],
  [
    "a removed item, in its place",
    env("A1", "B1", "C1"),
    env("B-"),
    env("A1", "C2", "D1"),
    env("A1", "B1", "C2", "D1"),
    [],
  ],
  ["an added item beside another's", env("A1"), env("B1"), env("C1", "B1", "A1"), env("C1", "A1"), []],
  [
    "an added item that was changed",
    env("A1"),
    env("B1"),
    env("B2", "A1"),
    env("B2", "A1"),
    ["spec.containers[name=main].env[name=B]"],
  ],
  ["an order", env("A1", "B1", "C1"), env("B1", "A1"), env("B1", "A1", "C2"), env("A1", "B1", "C2"), []],
  [
    "a port whose number repeats",
    dns(udp, tcp),
    dns({ ...udp, $patch: "delete" }, { ...tcp, $patch: "delete" }),
    dns({ port: 80 }),
    dns(udp, tcp, { port: 80 }),
    [],
  ],
])("undoing %s", (_name, before, patch, live, expected, changed) => {
  const { object: restored, changedSince } = undo(patched(before, patch).change, live);
  expect(restored).toEqual(expected);
  expect(changedSince.map(formatPath)).toEqual(changed);
});

test("the defaults that a patch brought go with it, and what it left alone is not recorded", () => {
  const before = pod({}, { nodeName: "unrelated" });
  const patch = pod({ livenessProbe: { tcpSocket: { port: 1 } } });
  const after = mergePatch(before, pod({ livenessProbe: { tcpSocket: { port: 1 }, periodSeconds: 10 } })).object;
  const change = changeBetween(before, after, fieldsOf(patch));
  expect(undo(change, after).object).toEqual(before);
  expect(JSON.stringify(change)).not.toContain("unrelated");
});

test("a spared field stays, and a forced one is restored over a later change", () => {
  const { change, after } = patched(env("A1"), env("A2", "B2", "C2"));
  const [a, b] = fieldsOf(env("A2", "B2")).map(({ path }) => path);
  expect(undo(change, after, { spared: [b] }).object).toEqual(env("A1", "B2"));
  expect(undo(change, env("A3", "B3", "C3"), { forced: [a, b] }).object).toEqual(env("A1", "C3"));
});

test("any patch shows no drift and is undone exactly, also under a later one", () => {
  const property = fc.property(pods, patches, patches, (before, first, second) => {
    const one = patched(before, first);
    const two = patched(one.after, second);
    expect(driftedFields(fieldsOf(first), one.change, one.after)).toEqual([]);
    expect(undo(one.change, undo(two.change, two.after).object)).toEqual({ object: before, changedSince: [] });
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("patches on different keys are undone in either order", () => {
  const property = fc.property(
    mapOf(text),
    mapOf(fc.option(text)),
    fc.subarray(["a", "b", "c", "d"]),
    (old, all, keys) => {
      const part = (isFirst) =>
        data(Object.fromEntries(Object.entries(all).filter(([key]) => keys.includes(key) === isFirst)));
      const one = patched(data(old), part(true));
      const two = patched(one.after, part(false));
      expect(undo(two.change, undo(one.change, two.after).object).object).toEqual(data(old));
    },
  );
  fc.assert(property, { seed: 2, numRuns: 500 });
});
