import { expect, test } from "vitest";
import { fieldChanges } from "../../../../provider/kube/fields/field-changes.ts";

const [a, b] = ["a", "b"].map((name) => ({ name, value: "1" }));
const changed = { ...b, value: "2" };

test.for([
  ["nothing", { k: [a] }, { k: [a] }, []],
  ["a value", { m: { k: 1 } }, { m: { k: 2 } }, [["m.k", 1, 2]]],
  ["a key that needs quotes", { m: {} }, { m: { "a.io/k": "1" } }, [['m["a.io/k"]', undefined, "1"]]],
  [
    "a map that goes, key by key",
    { m: { j: "1", k: "2" } },
    {},
    [
      ["m.j", "1"],
      ["m.k", "2"],
    ],
  ],
  ["a structure that goes, as one", { probe: { port: 1 } }, {}, [["probe", { port: 1 }]]],
  ["an empty map that goes", { m: {} }, {}, [["m", {}]]],
  ["a field of an item that has moved", { env: [a, b] }, { env: [changed, a] }, [["env[name=b].value", "1", "2"]]],
  [
    "items that go and come",
    { env: [a] },
    { env: [b] },
    [
      ["env[name=a]", a],
      ["env[name=b]", undefined, b],
    ],
  ],
  ["a list that goes, item by item", { env: [a] }, {}, [["env[name=a]", a]]],
  ["a list without names, as one", { args: ["x"] }, { args: ["y"] }, [["args", ["x"], ["y"]]]],
  ["a change of type", { k: [a] }, { k: "a" }, [["k", [a], "a"]]],
])("names %s", ([, from, to, expected]) => {
  expect(fieldChanges(from, to)).toEqual(expected.map(([path, before, after]) => ({ path, before, after })));
});
