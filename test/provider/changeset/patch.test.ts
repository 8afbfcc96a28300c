import fc from "fast-check";
import { expect, test } from "vitest";
import { decidePatch } from "../../../provider/changeset/patch.ts";
import { needsCatchingUp } from "../../../provider/changeset/patch-record.ts";
import { parseJson, stringify } from "../../../provider/kube/object/json.ts";
import { withPatchMarks } from "../../../provider/kube/object/patch-marks.ts";
import { declaredPartOf } from "../../../provider/kube/object/server-fields.ts";
import { mergePatch } from "../../../provider/kube/patch/merge.ts";
import { formatPath } from "../../../provider/kube/patch/path.ts";
import { masksOf } from "../../../provider/resources/patch/display.ts";
import { configMap, object } from "../../support/objects.ts";
import { data, env, patches, pod, pods } from "../../support/patches.ts";

/** Lists in name order, without the empty maps and lists that a server would drop. */
function normalised(value) {
  if (Array.isArray(value)) return value.map(normalised).sort((a, b) => (a.name ?? "").localeCompare(b.name ?? ""));
  if (typeof value !== "object") return value;
  const entries = Object.entries(value).map(([key, member]) => [key, normalised(member)]);
  return Object.fromEntries(
    entries.filter(([, member]) => typeof member !== "object" || Object.keys(member).length > 0),
  );
}

/** Plays the server and the state for one object. `admit` adds defaults. */
function world(first, { admit = (stored) => stored, values = {} } = {}) {
  const records = new Map();
  const self = {
    live: first,
    records,
    /** `fault` is "killed" or "lost answer" after the write has landed, or "refused" before. */
    apply(owner, document, { fault = "", restores = true } = {}) {
      const step = decidePatch(self.live, records.get(owner), document, { owner, restores, ...masksOf(values, []) });
      if (step.write && fault !== "refused") {
        // Lists of a kind that is not built in are replaced, as in a JSON merge patch.
        const apiVersion = step.write.type === "merge" ? "a.io/v1" : first.apiVersion;
        const { object: merged } = mergePatch(self.live, { ...step.write.patch, apiVersion, kind: first.kind });
        self.live = admit({ ...merged, apiVersion: first.apiVersion });
      }
      const record = fault ? step.records?.sent : step.records?.answered(self.live);
      if (record && fault !== "killed") records.set(owner, parseJson(stringify(record)));
      if (!record && !fault) records.delete(owner);
      return step;
    },
    fields: () => normalised(withPatchMarks(self.live, {})),
  };
  return self;
}

const faults = fc.array(fc.constantFrom("killed", "lost answer", "refused"), { maxLength: 2 });

test("after any series of patches and faults, the object has only the last patch, and then none", () => {
  const series = fc.array(fc.tuple(patches, faults), { minLength: 1, maxLength: 3 });
  const property = fc.property(pods, series, faults, (before, steps, destroyFaults) => {
    const cluster = world(before);
    const { apply, fields, records } = cluster;
    let id = 0;
    for (const [patch, stepFaults] of steps) {
      for (const fault of stepFaults) {
        apply(`r${id}`, patch, { fault });
        // A create that dies leaves no id behind.
        if (!records.has(`r${id}`)) id++;
      }
      apply(`r${id}`, patch);
      expect(fields()).toEqual(normalised(mergePatch(before, patch).object));
      expect(apply(`r${id}`, patch).write).toBeUndefined();
    }
    for (const fault of [...destroyFaults, ""]) apply(`r${id}`, undefined, { fault });
    expect(normalised(cluster.live)).toEqual(normalised(before));
  });
  fc.assert(property, { seed: 3, numRuns: 60 });
});

test("an update that died is undone by a destroy, or by the content before it", () => {
  const fault = fc.constantFrom("killed", "lost answer", "refused");
  const property = fc.property(pods, patches, patches, fault, fc.boolean(), (before, one, two, fault, reverts) => {
    const cluster = world(before);
    cluster.apply("a", one);
    cluster.apply("a", two, { fault });
    if (reverts) cluster.apply("a", one);
    if (reverts) expect(cluster.fields()).toEqual(normalised(mergePatch(before, one).object));
    cluster.apply("a", undefined);
    expect(normalised(cluster.live)).toEqual(normalised(before));
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test("a replacement that is created first keeps its patch, and restores the first values", () => {
  const property = fc.property(pods, patches, (before, patch) => {
    const cluster = world(before);
    cluster.apply("old", patch);
    cluster.apply("new", patch);
    expect(cluster.apply("old", undefined).changedSince).toEqual([]);
    expect(cluster.fields()).toEqual(normalised(mergePatch(before, patch).object));
    cluster.apply("new", undefined);
    expect(normalised(cluster.live)).toEqual(normalised(before));
  });
  fc.assert(property, { seed: 5, numRuns: 60 });
});

const probe = (fields) => pod({ livenessProbe: fields });
const withPeriod = (stored) =>
  stored.spec.containers[0].livenessProbe?.periodSeconds === undefined && stored.spec.containers[0].livenessProbe
    ? mergePatch(stored, probe({ periodSeconds: 10 })).object
    : stored;
const strategy = (fields) => object("apps/v1", "Deployment", "a", { spec: { strategy: fields } });
const withSurge = (stored) =>
  stored.spec.strategy.type === "RollingUpdate"
    ? mergePatch(stored, strategy({ rollingUpdate: { maxSurge: 1 } })).object
    : stored;
const variable = (fields) => pod({ env: [{ name: "A", ...fields }] });

test.for([
  ["other fields", env("A1", "B1", "C1"), env("A2", "B2"), env("B3", "C3")],
  ["a removed item", env("A1", "B1", "C1"), env("B-"), env("B-")],
  [
    "a structure with defaults",
    pod({}),
    probe({ grpc: { port: 1 }, periodSeconds: 5 }),
    probe({ grpc: { port: 2 } }),
    withPeriod,
  ],
  [
    "defaults that the earlier value excludes",
    strategy({ type: "Recreate" }),
    strategy({ type: "RollingUpdate" }),
    strategy({ type: "RollingUpdate" }),
    withSurge,
  ],
  ["a displaced field", variable({ valueFrom: { a: "b" } }), variable({ value: "1" }), variable({ value: "2" })],
])("a replacement with %s", ([, before, one, two, admit = (stored) => stored]) => {
  const cluster = world(before, { admit });
  cluster.apply("old", one);
  cluster.apply("new", two);
  cluster.apply("old", undefined);
  expect(withPatchMarks(cluster.live, {})).toEqual(admit(mergePatch(before, two).object));
  cluster.apply("new", undefined);
  expect(cluster.live).toEqual(before);
});

test("a patch takes its fields back once, from a replacement that died or a patch that lives", () => {
  const cluster = world(env("A1"));
  const isDue = (owner) => needsCatchingUp(cluster.live, cluster.records.get(owner), owner);
  cluster.apply("old", env("A2"));
  expect(isDue("old")).toBe(false);
  cluster.apply("new", env("A2"));
  expect(["old", "new"].map(isDue)).toEqual([true, false]);
  expect(cluster.apply("old", env("A2")).reason).toBe("the mark");
  expect(["old", "new"].map(isDue)).toEqual([false, false]);
  cluster.apply("old", undefined);
  expect(cluster.live).toEqual(env("A1"));
});

test("a patch that wrote no mark hands its earlier values to its replacement", () => {
  const cluster = world(env("A1"));
  cluster.apply("old", env("A2", "B2"), { restores: false });
  cluster.apply("new", env("A2", "B2"));
  cluster.apply("old", undefined);
  expect(cluster.fields()).toEqual(env("A2", "B2"));
  cluster.apply("new", undefined);
  expect(cluster.live).toEqual(env("A1"));
});

const stored = (fields) => object("v1", "Secret", "a", { data: { a: btoa(fields) } });

test.for([
  ["a Secret's value", stored("hunter2"), stored("other"), {}],
  ["a value with a telling name", data({ password: "hunter2-Xk29f" }), data({ password: "other-Xk29f" }), {}],
  ["one of sensitive_fields", data({ a: "hunter2" }), data({ a: "b" }), { sensitive_fields: ["data.a"] }],
  ["one of sensitive_values", data({ a: "x hunter2" }), data({ a: "b" }), { sensitive_values: ["hunter2"] }],
  ["what a masked value replaces", data({ a: "hunter2" }), data({ a: "other" }), { sensitive_values: ["other"] }],
  ["a large value", data({ a: "hunter2 ".repeat(5000) }), data({ a: "b" }), {}],
])("%s is in no mark, so only state can restore it", ([, before, patch, values]) => {
  const survivor = world(before, { values });
  survivor.apply("a", patch, { fault: "lost answer" });
  expect(stringify(survivor.live)).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));
  expect(survivor.apply("a", patch).unknown).toEqual([]);
  survivor.apply("a", undefined);
  expect(survivor.live).toEqual(before);

  const victim = world(before, { values });
  victim.apply("a", patch, { fault: "killed" });
  const warned = [victim.apply("b", patch), victim.apply("b", patch), victim.apply("b", undefined)];
  const path = `data.${Object.keys(patch.data)}`;
  expect(warned.map(({ unknown }) => unknown.map(formatPath))).toEqual([[path], [], [path]]);
  expect(victim.live).toEqual(patch);
});

test("a mark is no content, and says nothing on a copy of its object or once it is garbled", () => {
  const cluster = world(configMap("a", { a: "1" }, { uid: "one" }));
  cluster.apply("a", data({ a: "2" }));
  expect(declaredPartOf(cluster.live)).toEqual(data({ a: "2" }));
  const [[name, text]] = Object.entries(cluster.live.metadata.annotations);
  for (const [uid, mark] of [
    ["two", text],
    ["one", "{"],
    ["one", text.replace('"path":[', '"path":[1,')],
  ]) {
    const other = world(configMap("a", { a: "2" }, { uid, annotations: { [name]: mark } }));
    other.apply("b", data({ a: "3" }));
    other.apply("b", undefined);
    expect(other.live).toEqual(configMap("a", { a: "2" }, { uid }));
  }
});

test("drift in a field that had its patched value already does not become the earlier value", () => {
  const cluster = world(data({ a: "1" }));
  cluster.apply("a", data({ a: "1" }));
  cluster.live = { ...cluster.live, data: { a: "drift" } };
  expect(cluster.apply("a", data({ a: "1" })).reason).toBe("drift");
  cluster.apply("a", undefined);
  expect(cluster.live).toEqual(data({ a: "1" }));
});

test("a field that left with restore = false is not restored later", () => {
  const cluster = world(env("A1", "B1"));
  cluster.apply("a", env("A2", "B2", "C2"));
  cluster.apply("a", env("A2"), { restores: false });
  expect(normalised(cluster.live)).toEqual(env("A2", "B2", "C2"));
  cluster.apply("a", undefined);
  expect(cluster.live).toEqual(env("A1", "B2", "C2"));
});
