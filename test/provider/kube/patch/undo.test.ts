import fc from "fast-check";
import { expect, test } from "vitest";
import { changeBetween, driftedFields } from "../../../../provider/kube/patch/change.ts";
import { fieldsOf } from "../../../../provider/kube/patch/fields.ts";
import { mergePatch } from "../../../../provider/kube/patch/merge.ts";
import { formatPath } from "../../../../provider/kube/patch/path.ts";
import { revise } from "../../../../provider/kube/patch/revise.ts";
import { undo } from "../../../../provider/kube/patch/undo.ts";
import { configMap, object, widget } from "../../../support/objects.ts";

const pod = (container, more = {}) =>
  object("v1", "Pod", "a", { spec: { containers: [{ name: "main", ...container }], ...more } });
const env = (...pairs) =>
  pod({
    env: pairs.map((pair) => ({ name: pair[0], ...(pair[1] === "-" ? { $patch: "delete" } : { value: pair[1] }) })),
  });
const data = (values) => configMap("a", values);
const bare = object("v1", "ConfigMap", "a");
const spec = (fields) => widget("a.io", "a", fields);
const dns = (...ports) => object("v1", "Service", "a", { spec: { ports } });
const [udp, tcp] = ["UDP", "TCP"].map((protocol) => ({ port: 53, protocol }));

function patched(before, patch) {
  const after = mergePatch(before, patch);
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
    dns({ port: 53, $patch: "delete" }),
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
  const after = mergePatch(before, pod({ livenessProbe: { tcpSocket: { port: 1 }, periodSeconds: 10 } }));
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

const name = fc.constantFrom("a", "b", "c", "d");
const text = fc.constantFrom("1", "2");
const mapOf = (value) => fc.dictionary(name, value, { minKeys: 1, noNullPrototype: true });
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const named = (fields) =>
  fc.uniqueArray(
    fc.tuple(name, fields).map(([key, rest]) => ({ name: key, ...rest })),
    { selector: (item) => item.name, minLength: 1 },
  );
const podOf = (value, orElse) =>
  fc
    .tuple(
      some({ labels: mapOf(value) }),
      some({
        nodeSelector: mapOf(value),
        containers: named(orElse(some({ image: value, args: fc.array(text), env: named(orElse(some({ value }))) }))),
      }),
    )
    .map(([metadata, fields]) => object("v1", "Pod", "a", { spec: { nodeName: "n", ...fields } }, metadata));
const pods = podOf(text, (item) => item);
const patches = podOf(fc.option(text), (item) =>
  fc.oneof({ arbitrary: item, weight: 4 }, fc.constant({ $patch: "delete" })),
);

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

/** Lists in name order, without the empty maps and lists that a server would drop. */
function normalised(value) {
  if (Array.isArray(value)) return value.map(normalised).sort((a, b) => (a.name ?? "").localeCompare(b.name ?? ""));
  if (typeof value !== "object") return value;
  const entries = Object.entries(value).map(([key, member]) => [key, normalised(member)]);
  return Object.fromEntries(
    entries.filter(([, member]) => typeof member !== "object" || Object.keys(member).length > 0),
  );
}

/** Plays the server. Lists of a kind that is not built in are replaced, as in a JSON merge patch. */
function step({ live, applied }, patch, restores = true) {
  const { request, unpatched } = revise(live, applied, patch, restores);
  const type = request?.type === "merge" ? { apiVersion: "a.io/v1", kind: "Pod" } : {};
  const after = {
    ...mergePatch(live, { ...request?.body, ...type, ...(!request && { apiVersion: "v1", kind: "Pod" }) }),
    apiVersion: "v1",
  };
  return { live: after, applied: patch && { patch, change: changeBetween(unpatched, after, fieldsOf(patch)) } };
}

test("after any series of patches, the object has only the last, and then none", () => {
  const property = fc.property(pods, fc.array(patches, { maxLength: 3 }), (before, series) => {
    let state = { live: before };
    for (const patch of series) {
      state = step(state, patch);
      expect(normalised(state.live)).toEqual(normalised(mergePatch(before, patch)));
    }
    expect(normalised(step(state, undefined).live)).toEqual(normalised(before));
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("a field that left with restore = false is not restored later", () => {
  const first = step({ live: env("A1", "B1") }, env("A2", "B2", "C2"));
  expect(step(step(first, env("A2"), false), undefined).live).toEqual(env("A1", "B2", "C2"));
});
