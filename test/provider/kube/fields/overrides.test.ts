import fc from "fast-check";
import { expect, test } from "vitest";
import { Problem } from "../../../../provider/diagnostics.ts";
import { customise, customiseSome, parseOverrides, UNKNOWN } from "../../../../provider/kube/fields/overrides.ts";
import { parseSelector } from "../../../../provider/kube/fields/selector.ts";
import { stringify } from "../../../../provider/kube/object/json.ts";
import { readContent, storedFormOf } from "../../../../provider/kube/parse/declared.ts";

const widget = (name, spec, metadata = {}) => ({
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name, ...metadata },
  spec,
});
const contentOf = (...objects) => readContent(objects.map(stringify).join("\n"));
const rules = (entries, exclude = [], namespace = null) => ({
  overrides: parseOverrides(entries),
  exclude: exclude.map((text) => parseSelector(text, "exclude")),
  namespace,
});
const objectsOf = ({ declared }) => [...declared.values()].map(({ object }) => object);
const overridden = (object, entries) => objectsOf(customise(contentOf(object), rules(entries)))[0];
const named = (...names) => names.map((name) => ({ name }));

test.for([
  ["replaces a value", { a: 1, b: 2 }, { "spec.a": 3 }, { a: 3, b: 2 }],
  ["replaces a map whole", { a: { b: 1 } }, { "spec.a": { c: [2n ** 60n] } }, { a: { c: [2n ** 60n] } }],
  ["keeps what is falsy", {}, { "spec.a": false, "spec.b": 0, "spec.c": "" }, { a: false, b: 0, c: "" }],
  ["makes missing maps", { a: null }, { 'spec.a.b["c.io/d"]': 1 }, { a: { b: { "c.io/d": 1 } } }],
  ["removes a field", { a: { b: 1 }, c: 1 }, { "spec.a.b": null }, { a: {}, c: 1 }],
  [
    "makes nothing to remove it",
    { l: [] },
    { "spec.a.b": null, "spec.l[name=x].v": null, "spec.m[0]": null },
    { l: [] },
  ],
  ["drops the nulls in a value", {}, { "spec.a": { b: null, c: 1 } }, { a: { c: 1 } }],
  ["picks by index", { l: [1, 2, 3] }, { "spec.l[0]": 7, "spec.l.1": 8, "spec.l[-1]": 9 }, { l: [7, 8, 9] }],
  ["counts items as written", { l: [1, 2, 3] }, { "spec.l[0]": null, "spec.l.1": null, "spec.l[2]": 9 }, { l: [9] }],
  ["takes a number as a key", { m: { 80: "a" } }, { "spec.m.81": "b" }, { m: { 80: "a", 81: "b" } }],
  ["makes a map for a number", {}, { "spec.data.80": "a", 'spec.m["80"]': "b" }, { data: { 80: "a" }, m: { 80: "b" } }],
  ["picks by name", { l: named("x", "y") }, { "spec.l[name=y].v": 1 }, { l: [{ name: "x" }, { name: "y", v: 1 }] }],
  ["removes by name", { l: named("x", "y", "x") }, { "spec.l[name=x]": null }, { l: named("y") }],
  [
    "appends once",
    { l: named("x") },
    { "spec.l[name=y].a": 1, "spec.l[name=y].b": 2 },
    { l: [{ name: "x" }, { name: "y", a: 1, b: 2 }] },
  ],
  ["appends to a missing list", {}, { "spec.l[key=gpu]": { effect: "No" } }, { l: [{ key: "gpu", effect: "No" }] }],
  [
    "replaces an item but its key",
    { l: [{ name: "x", a: 1 }] },
    { "spec.l[name=x]": { b: 2 } },
    { l: [{ name: "x", b: 2 }] },
  ],
  ["appends a port as a number", {}, { "spec.l[port=80].a": 1 }, { l: [{ port: 80, a: 1 }] }],
  ["appends a name as a string", {}, { "spec.l[name=80].a": 1 }, { l: [{ name: "80", a: 1 }] }],
  ["appends in its siblings' type", { l: [{ id: "1" }] }, { "spec.l[id=2]": {} }, { l: [{ id: "1" }, { id: "2" }] }],
  ["appends by a nested key", {}, { "spec.l[metadata.name=x].a": 1 }, { l: [{ metadata: { name: "x" }, a: 1 }] }],
  [
    "sets every item, but for one that is named",
    { l: named("x", "y") },
    { "spec.l[name=x].v": 2, "spec.l.*.v": 1 },
    {
      l: [
        { name: "x", v: 2 },
        { name: "y", v: 1 },
      ],
    },
  ],
  ["sets every key", { m: { a: 1, b: 2 } }, { "spec.m.*": 0 }, { m: { a: 0, b: 0 } }],
  [
    "brings no removed item back",
    { l: named("x", "y") },
    { "spec.l[0]": null, "spec.l[*].v": 1 },
    { l: [{ name: "y", v: 1 }] },
  ],
  ["refines what a shorter path sets", {}, { "spec.a.b": 2, "spec.a": { b: 1, c: 1 } }, { a: { b: 2, c: 1 } }],
  ["lets the specific selector win", {}, { "widget/w:spec.a": 3, "widget:spec.a": 2, "spec.a": 1 }, { a: 3 }],
  ["even with a shorter path", {}, { "widget/w:spec.a": { c: 1 }, "widget:spec.a.b": 2 }, { a: { c: 1 } }],
  ["and over a removal", { a: 1 }, { "widget/w:spec.a": 2, "widget:spec.a": null }, { a: 2 }],
  ["takes __proto__ as a key", {}, { "spec.__proto__.a": 1 }, JSON.parse('{"__proto__":{"a":1}}')],
])("%s", ([, spec, entries, expected]) => {
  expect(stringify(overridden(widget("w", spec), entries).spec)).toBe(stringify(expected));
});

test.for([
  [{ "stringData.a": "new" }, { a: "new", b: "old" }],
  [{ "data.b": btoa("new") }, { a: "old", b: "new" }],
  [{ "stringData.a": null }, { b: "old" }],
  [{ "data.b": null }, { a: "old" }],
  [{ "data.*": null }, {}],
  [
    { "data.b": btoa("new"), "stringData.b": null },
    { a: "old", b: "new" },
  ],
  [{ data: { b: btoa("new") } }, { b: "new" }],
  [{ stringData: { c: "new" } }, { a: "old", c: "new" }],
  [{ stringData: null }, { a: "old" }],
  [
    { "secret:stringData.a": "general", "secret/s:data.a": btoa("specific") },
    { a: "specific", b: "old" },
  ],
])("a Secret with %j stores %j", ([entries, expected]) => {
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "s" },
    data: { a: btoa("old") },
    stringData: { b: "old" },
  };
  const { data } = storedFormOf(overridden(secret, entries), "");
  expect(Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]))).toEqual(expected);
});

const VALUE = "hunter2";

test.for([
  ["spec..a", VALUE, /^Invalid field "spec..a" in overrides/],
  ["a//b:spec.a", VALUE, /^Invalid selector "a\/\/b" in overrides/],
  ["widget:*", VALUE, /names no field.*use exclude/],
  ["gadget:spec.a", VALUE, /matches no object: A selector/],
  ["gadget:spec.a", null, /matches no object/],
  ["gadget:spec.a", UNKNOWN, /matches no object/],
  ["widget/gone:spec.a", VALUE, /matches no object.*exclude/],
  ["spec.none[*].a", VALUE, /matches no field/],
  ["spec.l[name=y].none[*].a", VALUE, /matches no field/],
  ['spec.l[?(@.name!="x")].a', VALUE, /matches no field/],
  ["metadata.name", VALUE, /changes the identity of Widget\/w.*metadata.name/],
  ["metadata.name", UNKNOWN, /changes the identity/],
  ["metadata.namespace", VALUE, /changes the identity/],
  ["metadata", { labels: { a: VALUE } }, /changes the identity/],
  ["metadata", UNKNOWN, /changes the identity/],
  ["kind", null, /changes the identity/],
  ["apiVersion", `${VALUE}/v1`, /changes the identity/],
  ["spec.l[1].a", VALUE, /does not fit Widget\/w: The index 1 is out of range: the length of spec.l is 1/],
  ["spec.l.1", null, /index 1 is out of range/],
  ["spec.l[-2]", UNKNOWN, /index -2 is out of range/],
  ["spec.none[0]", VALUE, /index 0 is out of range/],
  ["spec.none.0.a", VALUE, /There is no spec.none. Set the whole list/],
  ["spec.l.name", VALUE, /spec.l is a list/],
  ["spec[name=x].a", VALUE, /spec is a map, not a list/],
  ["spec.text.a", VALUE, /spec.text is neither a map nor a list/],
  ["spec.l[0].name.a", null, /spec.l\[0\].name is neither/],
  ["metadata.annotations.a", 4711, /needs a string for metadata.annotations.a, not a number.*tostring/],
  ["metadata.labels", [VALUE], /needs a map for metadata.labels/],
])("refuses %s", ([text, value, message]) => {
  const declared = contentOf(widget("w", { l: named("x"), text: VALUE }), widget("gone", {}));
  const run = () => customise(declared, rules({ [text]: value }, ["widget/gone"]));
  expect(run).toThrow(message);
  expect(run).toThrow(text.startsWith("a//") ? '"a//b"' : `"${text}"`);
  expect(run).toThrow(/^(?!.*(?:hunter2|4711))/s);
});

test("exclusion comes first, and what no entry changes stays the same object", () => {
  const declared = contentOf(widget("a", { n: 1 }), widget("b", { n: 1 }), widget("c", 5), widget("d", { n: 2 }));
  const [a, b, , d] = declared.values();
  const result = [...customise(declared, rules({ "spec.n": 1 }, ["widget/c"])).declared.values()];
  expect(result).toEqual([a, b, { place: d.place, object: widget("d", { n: 1 }) }]);
  expect(result[0]).toBe(a);
  expect(customise(declared, rules({})).declared).toBe(declared);
  expect(() => customise(declared, rules({}, ["widget/e"]))).toThrow('exclude: "widget/e" matches no object');
});

test("selectors see the resource's namespace in documents that name none", () => {
  const declared = contentOf(widget("a", {}), widget("b", {}, { namespace: "other" }));
  const result = customise(declared, rules({ "widget/shop/*:spec.n": 1 }, [], "shop"));
  expect(objectsOf(result)).toEqual([widget("a", { n: 1 }), widget("b", {}, { namespace: "other" })]);
});

test("an unknown value leaves its objects with the overrides that do not depend on it", () => {
  const declared = contentOf(widget("a", { l: [] }), widget("b", {}));
  const entries = {
    "spec.n": 1,
    "widget/a:spec.l": UNKNOWN,
    "widget/a:spec.l[0].v": 1,
    "widget/a:metadata.labels": UNKNOWN,
  };
  const result = customise(declared, rules(entries));
  expect(objectsOf(result)).toEqual([widget("a", { l: [], n: 1 }), widget("b", { n: 1 })]);
  expect([...result.unknownKeys]).toEqual(["widget.example.com/a"]);
});

test("as in a content, what the server sets is dropped, and so is an emptied map of labels", () => {
  const entries = { "metadata.resourceVersion": "1", "metadata.labels.a": null };
  expect(overridden(widget("w", {}, { labels: { a: "1" } }), entries)).toEqual(widget("w", {}));
});

test("in a part of a content, an entry may select nothing", () => {
  const result = customiseSome(contentOf(widget("w", {})), rules({ "spec.a": 1, "job:spec.b": 1 }, ["job"]));
  expect(objectsOf(result)).toEqual([widget("w", { a: 1 })]);
});

test("any entries give the same result in any order, or a Problem, and never alter the content", () => {
  const step = fc.constantFrom(".a", ".l", ".0", "[0]", "[-1]", "[*]", "[name=x]", "[name=y]", ".name");
  const text = fc
    .tuple(fc.constantFrom("", "widget:", "widget/w:"), fc.array(step, { maxLength: 3 }))
    .map(([selector, steps]) => `${selector}spec${steps.join("")}`);
  const value = fc.constantFrom(null, 1, "x", {}, { a: 1 }, named("x"), UNKNOWN);
  const original = widget("w", { a: { a: 1 }, l: named("x", "z") });
  const declared = contentOf(original);
  const outcomeOf = (entries) => {
    try {
      return stringify(objectsOf(customise(declared, rules(Object.fromEntries(entries)))));
    } catch (error) {
      expect(error).toBeInstanceOf(Problem);
      return error.message;
    }
  };
  fc.assert(
    fc.property(fc.dictionary(text, value, { maxKeys: 3 }), (entries) => {
      expect(outcomeOf(Object.entries(entries))).toBe(outcomeOf(Object.entries(entries).reverse()));
      expect(objectsOf({ declared })).toEqual([original]);
    }),
    { seed: 4, numRuns: 500 },
  );
});
