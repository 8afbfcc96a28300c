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
  warnings.addHeaders([header], a);
  expect(warnings.take([a])).toEqual([{ text, refs: [a] }]);
});

test.for([
  ["Warning: one\nplugin: Warning: not the server's\nWarning: two\r\n", ["one", "two"]],
  ["Warning: resource pods/a is missing the kubectl.kubernetes.io/last-applied-configuration annotation which", []],
  ["Warning: Detected changes to resource a which is currently being deleted.", []],
  ["Warning: deleting cluster-scoped resources, not scoped to the provided namespace", []],
  ["Warning: failed to migrate kubectl.kubernetes.io/last-applied-configuration for Server-Side Apply.", []],
  ["Warning: error calculating patch from openapi v3 spec: unable to find api field", []],
])("of the printed %j, the server's are %j", ([stderr, texts]) => {
  const warnings = new ServerWarnings();
  warnings.addPrinted(stderr, [a, b]);
  expect(warnings.take([b])).toEqual(texts.map((text) => ({ text, refs: [a, b] })));
});

test("a warning is given once, and only to a resource whose object it may be about", () => {
  const warnings = new ServerWarnings();
  warnings.addPrinted("Warning: old\nWarning: old", [a, b]);
  expect(warnings.take([c])).toEqual([]);
  expect(warnings.take([a, c])).toHaveLength(1);
  warnings.addHeaders(['299 - "old"'], b);
  expect(warnings.take([a, b])).toEqual([]);
});
