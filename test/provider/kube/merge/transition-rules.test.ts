import { expect, test } from "vitest";
import { breaksOnlyImmutability } from "../../../../provider/kube/merge/transition-rules.ts";
import { widgetDefinition } from "../../../support/objects.ts";

const ruled = (...rules) => ({ "x-kubernetes-validations": rules });
const fixed = { rule: "self == oldSelf" };
const definition = widgetDefinition("example.com", {
  plain: ruled(fixed),
  worded: ruled({ ...fixed, message: "is set for good" }, { rule: "self != ''", message: "must not be empty" }),
  computed: ruled({ ...fixed, messageExpression: "'was ' + oldSelf" }),
  growing: ruled({ rule: "self >= oldSelf", message: "may only grow" }),
  parent: ruled({ rule: "self.id == oldSelf.id", fieldPath: ".id", message: "is fixed" }),
  list: { items: { properties: { id: ruled(fixed) } } },
  map: { additionalProperties: ruled(fixed) },
});
Object.assign(
  definition.spec.versions[0].schema.openAPIV3Schema,
  ruled({ rule: "has(self.spec) == has(oldSelf.spec)", message: "needs its spec" }),
);

const FAILED = "failed rule: self == oldSelf";
const error = (field, text) => ({ field, message: `Invalid value: "string": ${text}` });

test.for([
  ["spec.plain", FAILED, true],
  ["spec.worded", "is set for good", true],
  ["spec.computed", "was 1", true],
  ["spec.parent.id", "is fixed", true],
  ["spec.list[3].id", FAILED, true],
  ["spec.map[a.b]", FAILED, true],
  ["<nil>", "needs its spec", true],
  ["spec.worded", "must not be empty", false],
  ["spec.growing", "may only grow", false],
  ["spec.other", FAILED, false],
])("%s: %s, is about immutability: %s", ([field, text, expected]) => {
  expect(breaksOnlyImmutability([error(field, text)], definition, "v1")).toBe(expected);
});

test.for([
  ["another fault beside it", [error("spec.plain", FAILED), error("spec.worded", "must not be empty")], "v1"],
  ["another version", [error("spec.plain", FAILED)], "v2"],
  ["no cause at all", [], "v1"],
])("recreating would not help with %s", ([, errors, version]) => {
  expect(breaksOnlyImmutability(errors, definition, version)).toBe(false);
});
