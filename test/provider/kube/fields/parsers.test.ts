import fc from "fast-check";
import { expect, test } from "vitest";
import { parseField, takeField } from "../../../../provider/kube/fields/fields.ts";
import { customise, parseOverrides } from "../../../../provider/kube/fields/overrides.ts";
import { formatKey, parsePath, valuesAt } from "../../../../provider/kube/fields/path.ts";
import { parseSelector } from "../../../../provider/kube/fields/selector.ts";
import { readContent } from "../../../../provider/kube/parse/declared.ts";
import { parseWaitFor } from "../../../../provider/kube/status/wait-for.ts";
import { longTextsOf, resultOrProblem, textsOf } from "../../../support/fuzz.ts";

const SELECTOR = ["a", "Pod", ".io", "*", "/", "/", ":", "-", " "];
const PATH = [
  ..."a.[]*:=\"'\\ 0",
  ".a",
  ".l",
  "spec",
  "[0]",
  "[-1]",
  "[*]",
  "[name=x]",
  "[?(@",
  "==",
  "<",
  ")]",
  "9e99",
];
const OBJECT = { apiVersion: "v1", kind: "Pod", metadata: { name: "a" }, a: { a: 1, l: [{ name: "x" }, [2], null] } };
const CONTENT = readContent(JSON.stringify(OBJECT));

test("any text is a selector whose parts spell it, or is refused", () => {
  const isSound = (text) => {
    const selector = resultOrProblem(() => parseSelector(text, "keep"));
    if (!selector) return;
    const { kind = "*", namespace = "*", name = "*" } = selector;
    const spellings = [kind, `${kind}/${name}`, `${kind}/${namespace}/${name}`];
    expect(spellings).toContain(text.replace(/^[^/]*/, (written) => written.toLowerCase()));
  };
  fc.assert(fc.property(textsOf(SELECTOR, 6), isSound), { seed: 1, numRuns: 3000 });
  fc.assert(fc.property(longTextsOf(SELECTOR, 100_000), isSound), { seed: 1, numRuns: 60 });
});

test("any text is a field that can be read, ignored and set, or is refused", () => {
  const isSound = (text) => {
    const field = resultOrProblem(() => parseField(text, "ignore_fields"));
    if (!field) return;
    expect(valuesAt(takeField(OBJECT, field.path, OBJECT), field.path)).toEqual(valuesAt(OBJECT, field.path));
    for (const value of ["x", null]) {
      resultOrProblem(() =>
        customise(CONTENT, { overrides: parseOverrides({ [text]: value }), exclude: [], namespace: null }),
      );
    }
  };
  fc.assert(fc.property(textsOf(PATH, 7), isSound), { seed: 1, numRuns: 5000 });
  for (const repeats of [150, 3000, 100_000]) {
    fc.assert(fc.property(longTextsOf(PATH, repeats), isSound), { seed: 1, numRuns: 100 });
  }
});

test("any text is a JSONPath that wait_for can check, or is refused", () => {
  const isSound = (text) => void resultOrProblem(() => parseWaitFor(`jsonpath=${text}`))?.(OBJECT);
  const tokens = [...PATH, "{", "}"];
  fc.assert(fc.property(fc.oneof(textsOf(tokens), longTextsOf(tokens, 100)), isSound), { seed: 1, numRuns: 1000 });
  expect(() => parseWaitFor(`jsonpath=.a${"[0]".repeat(100)}{`)).toThrow("Invalid wait_for");
});

test("a key that a plan prints can be pasted into a field", () => {
  const keys = textsOf(PATH).filter((key) => !/\p{Cc}/u.test(key));
  const isReadBack = (key) => parseField(`data${formatKey(key)}`, "export").path[1].key === key;
  fc.assert(fc.property(keys, isReadBack), { seed: 1, numRuns: 2000 });
});

test.for([
  ["200 steps", `${"a.".repeat(199)}a`, true],
  ["201 steps", `${"a.".repeat(200)}a`, false],
  ["too many characters", "a".repeat(10_001), false],
  ["a filter that never ends", `a[?(@.a==${" ".repeat(9900)}`, false],
  ["a descent", "a..b", true],
  ["a descent into a descent", "a...b", false],
])("a path with %s", ([, text, isValid]) => {
  expect(parsePath(text) !== undefined).toBe(isValid);
});

test.for(['[?(@.a=="x y")]', "[?(@.a == 'x y' )]", "[?(@.a== x y )]"])("the filter %s", (text) => {
  expect(parsePath(text)).toMatchObject([{ operator: "==", value: "x y" }]);
});
