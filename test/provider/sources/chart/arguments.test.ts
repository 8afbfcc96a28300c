import { expect, test } from "vitest";
import { Unknown } from "../../../../provider/plugin/values.ts";
import { haveSameInputs } from "../../../../provider/sources/chart/arguments.ts";
import { blankOf } from "../../../../schema/block.ts";
import { chartBlock } from "../../../../schema/chart.ts";

const PRIOR = {
  ...blankOf(chartBlock),
  name: "a",
  namespace: "default",
  chart: "a",
  values: ["a: |\n  x\n  y\nb: c\n"],
};

test.for([
  [{ values: ["a: |\r\n  x\r\n  y\r\nb: c\r\n"] }, true],
  [{ values: ["# why\nb: c", 'a: "x\\ny\\n"', ""] }, true],
  [{ set: [{ name: "b", value: "c" }] }, true],
  [{ namespace: null, skip_crds: false, repository_password: "new", max_history: 3, disable_hooks: true }, true],
  [{ set: [{ name: "b", value: "d" }] }, false],
  [{ values: ["a: x y\nb: c"] }, false],
  [{ values: new Unknown() }, false],
  [{ version: "1.0.0" }, false],
  [{ postrender: { binary_path: "cat", args: null } }, false],
  [{ verify: true }, false],
])("tells whether %j gives Helm the same", ([change, expected]) => {
  expect(haveSameInputs(PRIOR, { ...PRIOR, ...change })).toBe(expected);
});
