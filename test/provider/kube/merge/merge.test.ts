import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parsePath } from "../../../../provider/kube/fields/path.ts";
import { intendedMerge, mergePatchBetween } from "../../../../provider/kube/merge/merge.ts";
import { managedBy } from "../../../support/inventory.ts";
import { configMap, object, service, widget } from "../../../support/objects.ts";

const map = (data, metadata) => configMap("a", data, metadata);
const pod = (spec) => object("v1", "Pod", "a", { spec });
const container = (fields) => pod({ containers: [{ name: "main", ...fields }] });
/** env("A=1") */
const env = (...pairs) => container({ env: pairs.map((pair) => ({ name: pair[0], value: pair.slice(2) })) });
const custom = (spec, metadata) => widget("example.com", "a", spec, metadata);
const labelled = (labels) => map({}, labels && { labels });

/** Merges as the manager "me", which reverts "hand". The result lacks `managedFields`. */
function merge(previous, declared, live, { mode = "client-side", owners, ignored = [] } = {}) {
  const result = intendedMerge(
    previous,
    declared,
    owners ? { ...live, metadata: { ...live.metadata, managedFields: owners } } : live,
    {
      mode,
      isOwn: ({ manager }) => manager === "me",
      isReplaced: ({ manager, operation }) => mode !== "client-side" && manager === "me" && operation === "Apply",
      isReverted: ({ manager }) => manager === "hand",
      unmanaged: ignored.map((path) => parsePath(path)),
    },
  );
  const { managedFields: _, ...metadata } = result.merged.metadata;
  return { ...result, merged: { ...result.merged, metadata }, gaps: [...result.gaps] };
}

describe("client-side", () => {
  const [REPEATS, EXCLUDE, OTHERS] = ["a merge key repeats", "fields exclude each other", "others' entries would go"];
  const aliases = (...names) => pod({ hostAliases: names.map((name) => ({ ip: "10.0.0.1", hostnames: [name] })) });
  const ports = (...pairs) => service("a", { ports: pairs.map(([name, port]) => ({ name, port })) });
  const referring = container({ env: [{ name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }] });
  const updated = (updateStrategy) => object("apps/v1", "StatefulSet", "a", { spec: { updateStrategy } });
  const finalized = (...finalizers) => custom({}, { finalizers });
  const [named, onDelete, long] = [pod({ serviceAccountName: "a" }), updated({ type: "OnDelete" }), 2n ** 53n + 1n];

  // The columns: previous, declared, live, merged.
  test.for([
    [
      "keys come, change and go",
      map({ a: "1", b: "1" }),
      map({ a: "2", c: "1" }),
      map({ a: "1", b: "1", x: "1" }),
      map({ a: "2", c: "1", x: "1" }),
    ],
    ["null removes a key", undefined, map({ a: null, b: null }), map({ a: "1", x: "1" }), map({ x: "1" })],
    [
      "others' items keep their place",
      env("A=1", "B=1"),
      env("A=2", "C=1"),
      env("X=1", "A=1", "Y=1", "B=1"),
      env("X=1", "A=2", "Y=1", "C=1"),
    ],
    [
      "a list without a key is replaced",
      undefined,
      container({ args: ["a"] }),
      container({ args: ["a", "x"] }),
      container({ args: ["a"] }),
    ],
    [
      "a custom resource's list is replaced",
      undefined,
      custom(env("A=1").spec),
      custom(env("A=1", "X=1").spec),
      custom(env("A=1").spec),
    ],
    [
      "a value changes its type",
      undefined,
      custom({ a: [1], b: { c: 1 } }),
      custom({ a: { c: 1 }, b: [1] }),
      custom({ a: [1], b: { c: 1 } }),
    ],
    [
      "a structure leaves with its defaults",
      container({ readinessProbe: { grpc: {} } }),
      container({}),
      container({ readinessProbe: { grpc: {}, periodSeconds: 10 } }),
      container({}),
    ],
    ["the only label leaves", labelled({ a: "1" }), labelled(), labelled({ a: "1" }), labelled()],
    [
      "the last declared label leaves",
      labelled({ a: "1" }),
      labelled(),
      labelled({ a: "1", x: "1" }),
      labelled({ x: "1" }),
      OTHERS,
    ],
    ["data is null", map(null), map(null), map({ x: "1" }), map({ x: "1" }), OTHERS],
    ["the last declared variable leaves", env("A=1"), container({}), env("A=1", "X=1"), env("X=1"), OTHERS],
    [
      "a custom resource has others' finalizers",
      finalized("a"),
      finalized("b"),
      finalized("x", "a"),
      finalized("x", "b"),
      OTHERS,
    ],
    [
      "a repeated variable leaves",
      env("A=1", "B=1", "A=2"),
      env("A=1", "B=1"),
      env("A=1", "B=1", "A=2"),
      env("A=1", "B=1"),
      REPEATS,
    ],
    ["an address gets a second alias", aliases("a"), aliases("a", "b"), aliases("a"), aliases("a", "b"), REPEATS],
    ["someone has replaced valueFrom", referring, referring, env("A=1"), referring, EXCLUDE],
    [
      "someone has renumbered a named port",
      ports(["web", 80]),
      ports(["web", 80]),
      ports(["x", 9], ["web", 81]),
      ports(["x", 9], ["web", 80]),
      EXCLUDE,
    ],
    ["the content renumbers one", ports(["web", 80]), ports(["web", 81]), ports(["web", 80]), ports(["web", 81])],
    [
      "a default would stay",
      undefined,
      onDelete,
      updated({ type: "RollingUpdate", rollingUpdate: { partition: 0 } }),
      onDelete,
      EXCLUDE,
    ],
    ["serviceAccountName leaves", named, pod({}), pod({ ...named.spec, serviceAccount: "a" }), pod({}), EXCLUDE],
    [
      "a custom resource looks like a pod",
      custom(named.spec),
      custom({}),
      custom({ serviceAccount: "a" }),
      custom({ serviceAccount: "a" }),
    ],
    [
      "an integer is above 2^53",
      undefined,
      custom({ a: [long] }),
      custom({ a: [1] }),
      custom({ a: [long] }),
      "an integer would be rounded",
    ],
  ])("%s", ([, previous, declared, live, merged, gap]) => {
    const result = merge(previous, declared, live);
    expect([result.merged, result.gaps]).toEqual([merged, gap ? [gap] : []]);
  });
});

describe("server-side", () => {
  const holding = (manager, operation = "Apply") => managedBy(manager, operation, ["f:data", "f:a"]);
  const STAYS = ["a field that left would stay"];

  test.for([
    ["its own apply", "server-side", [holding("me")], {}, []],
    ["its own earlier update", "server-side", [holding("me", "Update")], {}, STAYS],
    ["another manager too", "server-side", [holding("me"), holding("other")], { a: "1" }, []],
    ["another manager too", "forced", [holding("me"), holding("other")], {}, STAYS],
  ])("a key that leaves is held by %s (%s)", ([, mode, owners, kept, gaps]) => {
    const result = merge(map({ a: "1" }), map({}), map({ a: "1" }), { mode, owners });
    expect([result.merged.data, result.gaps, result.retained]).toEqual([kept, gaps, kept.a ? ["data.a"] : []]);
  });

  test("an item that leaves stays while another manager holds it", () => {
    const owners = [
      managedBy("other", "Apply", ["f:spec", "f:containers", 'k:{"name":"main"}', "f:env", 'k:{"name":"B"}']),
    ];
    const live = env("A=1", "B=1", "C=1");
    expect(merge(live, env("A=1"), live, { mode: "server-side", owners }).merged).toEqual(env("A=1", "B=1"));
  });

  test.for([
    ["other", "2", true],
    ["other", "1", false],
    ["me", "2", false],
  ])("where %s holds 1, declaring %s is contested: %s", ([manager, a, expected]) => {
    const setting = { mode: "server-side", owners: [holding(manager, "Update")] };
    expect(merge(undefined, map({ a }), map({ a: "1" }), setting).isContested).toBe(expected);
  });
});

describe("reverting", () => {
  const by = (manager, ...paths) => managedBy(manager, "Update", ...paths);
  const bare = container({});
  const [onHost, hostNetwork] = [pod({ ...bare.spec, hostNetwork: true }), ["f:spec", "f:hostNetwork"]];
  const beside = (...names) => pod({ containers: ["main", ...names].map((name) => ({ name })) });
  const item = (name, step = ".") => ["f:spec", "f:containers", `k:{"name":"${name}"}`, step];
  const noted = (...keys) => map({}, { annotations: Object.fromEntries(keys.map((key) => [key, "1"])) });
  const note = (key) => ["f:metadata", "f:annotations", `f:${key}`];
  const kept = ["kubectl.kubernetes.io/restartedAt", "terraform-provider-k8s/owner"];
  const secured = pod({ ...bare.spec, securityContext: { runAsUser: 1, fsGroup: 1 } });
  const context = (key) => ["f:spec", "f:securityContext", `f:${key}`];

  test.for([
    ["a field added by hand goes", bare, onHost, [by("hand", hostNetwork)], bare],
    [
      "one that a controller holds too stays",
      bare,
      onHost,
      [by("hand", hostNetwork), by("controller", hostNetwork)],
      onHost,
    ],
    ["one that a webhook added, with no manager, stays", bare, onHost, [by("hand", item("main"))], onHost],
    ["an ignored one stays", bare, onHost, [by("hand", hostNetwork)], onHost, ["spec.hostNetwork"]],
    [
      "only the container added by hand goes",
      bare,
      beside("debug", "proxy"),
      [by("hand", item("debug")), by("mesh", item("proxy"))],
      beside("proxy"),
    ],
    [
      "a controller's container stays whole",
      bare,
      beside("proxy"),
      [by("hand", item("proxy", "f:name")), by("mesh", item("proxy"))],
      beside("proxy"),
    ],
    [
      "a controller's structure stays whole",
      bare,
      secured,
      [by("hand", context("fsGroup")), by("mesh", context("runAsUser"))],
      secured,
    ],
    [
      "an annotation goes from among others'",
      map({}),
      noted("a", "x"),
      [by("hand", note("a")), by("mesh", note("x"))],
      noted("x"),
    ],
    ["the only annotation goes with its map", map({}), noted("a"), [by("hand", note("a"))], map({})],
    ["restartedAt and the marks stay", map({}), noted(...kept), [by("hand", ...kept.map(note))], noted(...kept)],
  ])("%s", ([, declared, live, owners, expected, ignored]) => {
    const { merged, gaps } = merge(declared, declared, live, { owners, ignored });
    expect(merged).toEqual(expected);
    expect(gaps).toEqual(JSON.stringify(live) === JSON.stringify(expected) ? [] : ["an addition is reverted"]);
  });
});

describe("properties", () => {
  const key = fc.constantFrom(..."ABCDE");
  const entries = fc.dictionary(key, fc.constantFrom("1", "2"), { noNullPrototype: true });
  const isPlain = (value) => value?.constructor === Object;

  /** RFC 7386 */
  function patched(target, patch) {
    if (!isPlain(patch)) return patch;
    const result = isPlain(target) ? { ...target } : {};
    for (const [name, value] of Object.entries(patch)) {
      if (value === null) delete result[name];
      else result[name] = patched(result[name], value);
    }
    return result;
  }

  test("a patch leads from one object to the other, and is empty between equal ones", () => {
    const { tree } = fc.letrec((tie) => ({
      tree: fc.dictionary(key, fc.oneof({ maxDepth: 3 }, fc.nat(2), fc.array(fc.nat(2)), tie("tree")), {
        noNullPrototype: true,
      }),
    }));
    fc.assert(
      fc.property(tree, tree, (from, to) => {
        expect(patched(from, mergePatchBetween(from, to))).toEqual(to);
        expect(mergePatchBetween(to, structuredClone(to))).toEqual({});
      }),
      { seed: 5, numRuns: 300 },
    );
  });

  test("the patched object has what is declared, lacks what has left, and keeps what never was declared", () => {
    /** The same entries as labels and as variables. Empty ones are left out, as users would. */
    const podOf = (values) => {
      const variables = Object.entries(values).map(([name, value]) => ({ name, value }));
      return variables.length === 0
        ? container({})
        : { ...container({ env: variables }), metadata: { name: "a", labels: values } };
    };
    fc.assert(
      fc.property(entries, entries, entries, (previous, declared, live) => {
        const others = Object.entries(live).filter(([name]) => !(name in previous));
        const expected = { ...Object.fromEntries(others), ...declared };
        const { merged } = merge(podOf(previous), podOf(declared), podOf(live));
        const result = patched(podOf(live), mergePatchBetween(podOf(live), merged));
        const variables = (result.spec.containers[0].env ?? []).map(({ name, value }) => [name, value]);
        expect(result.metadata.labels ?? {}).toEqual(expected);
        expect(variables.toSorted()).toEqual(Object.entries(expected).sort());
        // A variable can refer only to those before it.
        expect(variables.filter(([name]) => name in declared)).toEqual(Object.entries(declared));
        expect(merge(podOf(declared), podOf(declared), result).merged).toEqual(result);
      }),
      { seed: 6, numRuns: 500 },
    );
  });
});
