import fc from "fast-check";
import { expect, test } from "vitest";
import { describeChanges, describeDrift, formatChanges } from "../../../../provider/kube/changes/describe.ts";
import { configMap, deployment, job } from "../../../support/objects.ts";

const textOf = (change, options?) => describeChanges([{ key: "k", ...change }], options).k;
const mask = (revision) => `(sensitive, revision ${revision})`;
const [a, b] = ["a", "b"].map((name) => ({ name, value: "x" }));
const file = (edits = {}) => Array.from({ length: 500 }, (_, i) => `${edits[i + 1] ?? `line ${i + 1}`}\n`).join("");
const words = (middle) => `${"a,".repeat(200)}${middle},${"z,".repeat(200)}`;

test.for([
  ["nothing", { k: [a], n: null, e: {} }, { k: [a], n: null, e: {} }, undefined],
  ["a value", { m: { k: "a" } }, { m: { k: "b" } }, "m.k: a -> b"],
  ["a change of type", { k: 1 }, { k: "1" }, 'k: 1 -> "1"'],
  ["white space", { k: "a" }, { k: "a " }, 'k: a -> "a "'],
  ["a last line break", { k: "a" }, { k: "a\n" }, 'k: a -> "a\\n"'],
  ["another form of a letter", { k: "\u00e9" }, { k: "e\u0301" }, "k: \\u00e9 -> e\\u0301"],
  ["a first label", {}, { labels: { "a.io/b": "c" } }, 'labels["a.io/b"]: added c'],
  ["a field that goes", { k: 1, probe: { port: 1 } }, {}, "k: removed (was 1)\nprobe: removed"],
  ["a new structure", {}, { probe: { port: 1 } }, "probe: added\n  port: 1"],
  ["an item by its name", { env: [a, b] }, { env: [a, { ...b, value: "y" }] }, "env[name=b].value: x -> y"],
  ["a new item", { env: [a] }, { env: [b, a] }, "env[name=b]: added\n  name: b\n  value: x"],
  ["a new order", { env: [a, b] }, { env: [b, a] }, 'env: new order ["b","a"]'],
  ["an argument that comes between", { args: ["x", "z"] }, { args: ["x", "y", "z"] }, "args[1]: added y"],
  ["a rule's verb", { r: [{ v: ["get"] }] }, { r: [{ v: ["list"] }] }, "r[0].v[0]: get -> list"],
  ["a masked value", { k: mask(1) }, { k: mask(2) }, `k: changes to ${mask(2)}`],
  ["a value that gains a mask", { k: "open" }, { k: mask(1) }, `k: changes to ${mask(1)}`],
  ["a part that gains a mask", { k: "-p=open" }, { k: `-p=${mask(1)}` }, `k: -p=(sensitive) -> -p=${mask(1)}`],
  [
    "a line that gains a mask",
    { k: "a\np: open" },
    { k: `a\np: ${mask(1)}` },
    `k, line 2:\n    a\n  - p: (sensitive)\n  + p: ${mask(1)}`,
  ],
  [
    "one line of a file",
    { k: file() },
    { k: file({ 41: "new" }) },
    "k, line 41:\n    line 39\n    line 40\n  - line 41\n  + new\n    line 42\n    line 43",
  ],
  [
    "near lines together, and far ones apart",
    { k: file() },
    { k: file({ 1: "x", 3: "y", 500: "z" }) },
    "k, line 1:\n  - line 1\n  + x\n    line 2\n  - line 3\n  + y\n    line 4\n    line 5\n" +
      "k, line 500:\n    line 498\n    line 499\n  - line 500\n  + z",
  ],
  [
    "a word of a long line",
    { k: words("old") },
    { k: words("new") },
    "k:\n  - …a,a,a,a,old,z,z,z,z,…\n  + …a,a,a,a,new,z,z,z,z,…",
  ],
])("states %s", ([, before, after, expected]) => {
  expect(textOf({ before, after })).toBe(expected);
});

test("cuts a text that is rewritten or added, and says by how much", () => {
  const rewritten = textOf({ before: { k: file() }, after: { k: file().toUpperCase() } }).split("\n");
  expect([rewritten.length, rewritten.at(-1)]).toEqual([151, "  … and 851 more lines"]);
  expect(textOf({ before: { j: 1 }, after: { j: 1, k: file() } })).toMatch(/line 39\n {2}… and 461 more lines$/);
});

test.for([
  ["a delete", { before: {} }, "delete"],
  ["the caller's reason", { before: {}, action: "release: keep selects it" }, "release: keep selects it"],
  ["a hook that stays the same", { before: job("j"), after: job("j"), action: "run" }, "run"],
  [
    "a hook's image",
    { before: job("j"), after: job("j", "migrate:2"), action: "run" },
    "run\nspec.template.spec.containers[name=main].image: migrate:1 -> migrate:2",
  ],
  ["a new object whole", { after: { kind: "A", data: { k: "v" } } }, "create\n  kind: A\n  data:\n    k: v"],
  ["drift", { before: { k: 3, j: 1 }, live: { k: 5, j: 1 }, after: { k: 3, j: 2 } }, "j: 1 -> 2\ndrift: k: 5 -> 3"],
  ["drift in a field that changes", { before: { k: 3 }, live: { k: 5 }, after: { k: 4 } }, "drift: k: 5 -> 4"],
  ["a change that the cluster has already", { before: { k: 3 }, live: { k: 5 }, after: { k: 5 } }, "k: 3 -> 5"],
  ["an object that is gone", { before: {}, live: null, after: {} }, "create (drift: deleted outside Terraform)"],
  ["an object that is taken over", { live: { k: 1 }, after: { k: 2 } }, "k: 1 -> 2"],
])("states %s", ([, change, expected]) => {
  expect(textOf(change)).toBe(expected);
});

test.for([
  ["a value", { k: mask(1) }, { k: "(generated)" }, undefined, "k: generated anew"],
  ["a value that was shown so", { k: "(generated)" }, { k: "(generated)" }, undefined, "k: generated anew"],
  ["an argument", { l: ["a", "b"] }, { l: ["a", "(generated)"] }, undefined, "l[1]: generated anew"],
  ["keys", { m: { x1: "a" } }, { m: { "(generated)": "(generated)" } }, undefined, "m.*: generated anew"],
  ["a new field", { j: 1 }, { j: 1, k: "(generated)" }, "k: added (generated)", "k: added (generated)"],
])("a chart that generates %s", ([, before, after, kept, anew]) => {
  expect(textOf({ before, after }, { keepsGenerated: true })).toBe(kept);
  expect(textOf({ before, after })).toBe(anew);
});

test("past 150 lines, each new object gets one line with its images", () => {
  const creates = (lines) => [
    { key: "d", after: deployment("d") },
    { key: "c", after: configMap("c", { k: "x\n".repeat(lines) }) },
  ];
  expect(describeChanges(creates(100)).d).toContain("image: web:1");
  expect(describeChanges(creates(140))).toEqual({ c: "create", d: "create (web:1)" });
});

test("states a shared change once, and says whose it is", () => {
  const objects = Array.from({ length: 12 }, (_, i) => ({
    key: `${i < 2 ? "job.batch" : "service"}/${i}`,
    before: { label: "a", x: 1, y: 1, z: 1 },
    after: { label: "b", x: i < 3 ? 2 : 1, y: i > 8 ? 2 : 1, z: i < 2 ? 2 : 1 },
  }));
  expect(describeChanges(objects)).toEqual({
    "(12 objects)": "label: a -> b\nin 2 job, 10 service",
    "(3 objects)": "x: 1 -> 2\nin job.batch/0, job.batch/1, service/2",
    "(3 objects, set 2)": "y: 1 -> 2\nin service/10, service/11, service/9",
    "job.batch/0": "z: 1 -> 2",
    "job.batch/1": "z: 1 -> 2",
  });
});

test("names each drifted object and field", () => {
  const drifted = ["a", "b", "c"].map((key) => ({
    key,
    before: { j: 1, k: 1 },
    live: { j: key === "a" ? 2 : 1, k: 2 },
  }));
  const drift = describeDrift([...drifted, { key: "d", before: {}, live: null }, { key: "e", before: {} }]);
  expect(formatChanges(drift)).toBe(
    "a:\n  j: 1 -> 2\n  k: 1 -> 2\nb: k: 1 -> 2\nc: k: 1 -> 2\nd: deleted outside Terraform",
  );
});

const { map } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, 2, "1", "a", "b", "", null, true, "a\nb\n", "a\nc\n", "e\u0301", "\u00e9"),
    tie("map"),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.uniqueArray(fc.record({ name: fc.constantFrom("m", "n", "o"), p: tie("value") }), {
      selector: (one) => one.name,
    }),
  ),
  map: fc.dictionary(fc.constantFrom("p", "q", "r"), tie("value"), { noNullPrototype: true }),
}));

/** The fields that differ, found without the code under test. A list counts as one field, unless its items have names. */
function differing(before, after, path = "") {
  const isMap = (value) => value?.constructor === Object;
  const isNamed = (list) => Array.isArray(list) && list.length > 0 && list.every((item) => item?.name);
  if (isMap(before) && isMap(after)) {
    const keys = Object.keys({ ...before, ...after });
    return keys.flatMap((key) => differing(before[key], after[key], path ? `${path}.${key}` : key));
  }
  if (
    isNamed(before) &&
    isNamed(after) &&
    String(before.map(({ name }) => name)) === String(after.map(({ name }) => name))
  ) {
    return before.flatMap((item, index) => differing(item, after[index], `${path}[name=${item.name}]`));
  }
  if (Array.isArray(before) && before.length === after?.length && Array.isArray(after)) {
    return before.some((item, index) => differing(item, after[index]).length > 0) ? [path] : [];
  }
  return before === after ? [] : [path];
}

test("every field that differs is in the object's entry or under a shared line, whatever the order", () => {
  const pairs = fc.array(fc.tuple(map, map, fc.integer({ min: 1, max: 3 })), { maxLength: 3 });
  fc.assert(
    fc.property(pairs, (drawn) => {
      const objects = drawn.flatMap(([before, after, copies], index) =>
        Array.from({ length: copies }, (_, copy) => ({ key: `kind/${index}-${copy}`, before, after })),
      );
      const changes = describeChanges(objects);
      for (const { key, before, after } of objects) {
        const texts = Object.entries(changes).filter(([name, text]) => name === key || text.includes(key));
        const lines = texts.flatMap(([, text]) => text.split("\n"));
        const paths = differing(before, after);
        expect(paths.filter((path) => !lines.some((line) => line.startsWith(path)))).toEqual([]);
        expect(lines.length > 0).toBe(paths.length > 0);
      }
      expect(JSON.stringify(describeChanges(objects.toReversed()))).toBe(JSON.stringify(changes).normalize());
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("every line that differs is in the text", () => {
  const lines = fc.uniqueArray(fc.integer({ min: 0, max: 30 }), { minLength: 2, maxLength: 30 });
  fc.assert(
    fc.property(lines, lines, (old, current) => {
      const rows = textOf({ before: { k: old.join("\n") }, after: { k: current.join("\n") } })?.split("\n") ?? [];
      const missing = (one, other, sign) => one.filter((n) => !other.includes(n) && !rows.includes(`  ${sign} ${n}`));
      expect([...missing(old, current, "-"), ...missing(current, old, "+")]).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
