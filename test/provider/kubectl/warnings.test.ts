import { expect, test } from "vitest";
import { ServerWarnings } from "../../../provider/kubectl/warnings.ts";

const [a, b, c] = ["a", "b", "c"].map((name) => ({ apiVersion: "v1", kind: "Pod", namespace: "shop", name }));

test.for([
  ['299 - "v1 Endpoints is deprecated"', "v1 Endpoints is deprecated"],
  [
    String.raw`299 - "would violate PodSecurity \"restricted\": a\\b"`,
    String.raw`would violate PodSecurity "restricted": a\b`,
  ],
  ["not in the usual form", "not in the usual form"],
])("the header %s", ([header, text]) => {
  const warnings = new ServerWarnings();
  warnings.add([header], a);
  expect(warnings.take([a])).toEqual([{ text, ref: a }]);
});

test("a warning is given once, and only to the resource whose object it is about", () => {
  const warnings = new ServerWarnings();
  warnings.add(['299 - "old"', '299 - "old"'], a);
  expect(warnings.take([c])).toEqual([]);
  expect(warnings.take([a, c])).toHaveLength(1);
  warnings.add(['299 - "old"'], b);
  expect(warnings.take([a, b])).toEqual([]);
});
