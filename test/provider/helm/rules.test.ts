import { expect, test } from "vitest";
import {
  changedSecretKeys,
  showingGenerated,
  unforeseenPaths,
  withGenerated,
} from "../../../provider/helm/generated.ts";
import { hasDeletePolicy, hooksFor } from "../../../provider/helm/hooks.ts";
import { readValues, textsIn } from "../../../provider/helm/values.ts";
import { configMap, object, secret } from "../../support/objects.ts";

const hook = (kind, name, events, more = {}) =>
  object("v1", kind, name, {}, { annotations: { "helm.sh/hook": events, ...more } });
const weight = (value) => ({ "helm.sh/hook-weight": value });

test("orders an event's hooks by weight, name and kind", () => {
  const hooks = [
    hook("Job", "late", "pre-install", weight("10")),
    hook("Widget", "b", "pre-install"),
    hook("Job", "b", "post-upgrade, PRE-INSTALL"),
    hook("ServiceAccount", "b", "pre-install", weight("1.5")),
    hook("Job", "a", "pre-install"),
    hook("Job", "soon", "pre-install", weight("9")),
    hook("Job", "z", "pre-install", weight("-1")),
    hook("Job", "other", "post-install"),
    hook("Job", "dropped", "pre-install,crd-install"),
  ];
  expect(hooksFor("pre-install", hooks).map(({ kind, metadata }) => `${kind}/${metadata.name}`)).toEqual(
    "Job/z Job/a ServiceAccount/b Job/b Widget/b Job/soon Job/late".split(" "),
  );
});

test.for([
  [undefined, [true, false, false]],
  ["hook-succeeded", [false, true, false]],
  ["Hook-Failed, before-hook-creation", [true, false, true]],
])("reads the delete policy %s", ([policy, expected]) => {
  const job = hook("Job", "a", "pre-install", policy && { "helm.sh/hook-delete-policy": policy });
  const policies = ["before-hook-creation", "hook-succeeded", "hook-failed"];
  expect(policies.map((name) => hasDeletePolicy(job, name))).toEqual(expected);
});

test("finds the least that differs between renderings, and shows it through a mask", () => {
  const rendering = (x, more) => [object("v1", "Pod", "a", { list: [1, x], map: { [x]: 1 }, more }), configMap(x)];
  const [pod, ...rest] = withGenerated(rendering("p", [1]), rendering("q", [1, 2]));
  expect(pod).toEqual(
    object("v1", "Pod", "a", { list: [1, "(generated)"], map: { "(generated)": "(generated)" }, more: "(generated)" }),
  );
  expect(rest).toEqual([]);
  const mask = "(sensitive, revision 1)";
  expect(showingGenerated({ list: [mask, mask] }, pod)).toEqual({ list: [mask, "(generated)"] });
  const [actual] = rendering("r", []);
  expect(unforeseenPaths(pod, actual)).toEqual([]);
  expect(unforeseenPaths(pod, { ...actual, list: [2, 3], added: {} })).toEqual(["list[0]", "added"]);
});

test("names the Secret keys that change, and not those that come or go", () => {
  const before = [secret("a", { same: "1", changes: "1", goes: "1" }), configMap("b", { key: "1" })];
  const after = [
    secret("a", { same: "1", changes: "2", comes: "1" }),
    configMap("b", { key: "2" }),
    secret("c", { a: "" }),
  ];
  expect([...changedSecretKeys(before, after)]).toEqual([["secret/a", ["changes"]]]);
});

test.for([
  [["a", "hunter2,b"], "ends a value at a comma"],
  [["a", "{hunter2"], "start of a list"],
  [["a..b", "hunter2"], "Expected a name"],
  [["a[x]", "hunter2"], "Expected a name"],
  [["a[99999999]", "hunter2"], "Expected a name"],
  [["", "hunter2"], "Expected a name"],
  [["a", "hunter2", "json"], "Its type must be"],
])("refuses the setting %j without quoting its value", ([[name, value, type = "auto"], message]) => {
  const read = () => readValues([], [{ argument: "set", name, value, type }]);
  expect(read).toThrow(message);
  expect(read).not.toThrow("hunter2");
});

test("says which of the values cannot be read", () => {
  expect(() => readValues(["", "a: [hunter2"], [])).toThrow(/^values\[1\]: .*invalid YAML/);
  expect(() => readValues(["values.yaml"], [])).toThrow(/^values\[0\]: .*use file\(\)/);
});

test("finds texts at any depth", () => {
  expect(textsIn({ a: "x", auth: { tokens: ["y", { b: "z" }], size: 1 } })).toEqual(["x", "y", "z"]);
});
