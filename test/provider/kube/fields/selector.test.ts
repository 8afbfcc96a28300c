import { expect, test } from "vitest";
import { parseField } from "../../../../provider/kube/fields/fields.ts";
import { customise, parseOverrides } from "../../../../provider/kube/fields/overrides.ts";
import { isGuess, parseSelector, selects } from "../../../../provider/kube/fields/selector.ts";
import { Display } from "../../../../provider/kube/mask/display.ts";
import { refOf } from "../../../../provider/kube/object/identity.ts";
import { selectableRefsOf } from "../../../../provider/kube/object/namespace.ts";
import { readContent } from "../../../../provider/kube/parse/declared.ts";

const API_VERSIONS = { ConfigMap: "v1", ClusterRole: "rbac.authorization.k8s.io/v1" };
const of = (kind, namespace) => ({
  apiVersion: API_VERSIONS[kind] ?? "a.io/v1",
  kind,
  metadata: { name: "x", namespace },
  spec: { note: "plain", env: [{ name: "DB_PASSWORD", value: "hunter2-hunter2" }] },
});
const definition = (kind, scope) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.a.io` },
  spec: { group: "a.io", names: { kind }, scope },
});
const CRDS = [definition("Local", "Namespaced"), definition("Global", "Cluster")];

test.for([
  // The selector, the kind, the document's namespace, the resource's namespace.
  ["*/shop/*", "ConfigMap", "shop", null, "yes"],
  ["*/shop/*", "ConfigMap", undefined, "shop", "yes"],
  ["*/shop/*", "ConfigMap", "other", "shop", "no"],
  ["*/shop/*", "ClusterRole", undefined, null, "no"],
  ["*/shop/*", "ClusterRole", undefined, "shop", "no"],
  ["clusterrole/shop/x", "ClusterRole", "shop", "shop", "no"],
  ["*/*/*", "ClusterRole", undefined, null, "yes"],
  ["*/shop/*", "Local", undefined, "shop", "yes"],
  ["*/shop/*", "Global", undefined, null, "no"],
  ["*/shop/*", "Global", "shop", "shop", "no"],
  ["*/shop/*", "Foreign", "shop", null, "yes"],
  ["*/shop/*", "Foreign", undefined, "other", "no"],
  ["*/shop/*", "Foreign", undefined, "shop", "guess"],
  ["foreign/shop/*", "Foreign", undefined, "shop", "yes"],
  ["*/shop/x", "Foreign", undefined, null, "guess"],
  ["foreign/shop/x", "Foreign", undefined, null, "yes"],
  ["configmap/shop/*", "ConfigMap", undefined, null, "guess"],
  ["configmap/shop/x", "ConfigMap", undefined, null, "yes"],
  ["configmap", "ConfigMap", undefined, null, "yes"],
])("%s and a %s in %s, of a resource in %s: %s", ([text, kind, written, argument, expected]) => {
  const [selector, [ref]] = [parseSelector(text, "keep"), selectableRefsOf([of(kind, written), ...CRDS], argument)];
  expect(isGuess(selector, ref) ? "guess" : selects(selector, ref) ? "yes" : "no").toBe(expected);
});

test("a live object with no namespace is in none, whatever its kind", () => {
  expect(selects(parseSelector("*/shop/*", "allow_prune"), refOf(of("Foreign")))).toBe(false);
});

test("exclude and overrides leave cluster-scoped objects alone, and never guess", () => {
  const kindsAfter = (objects, exclude, entries = {}) => {
    const rules = { exclude: exclude.map((text) => parseSelector(text, "")), overrides: parseOverrides(entries) };
    const { declared } = customise(readContent(objects.map((one) => JSON.stringify(one)).join("\n")), {
      ...rules,
      namespace: "shop",
    });
    return [...declared.values()].flatMap(({ object }) => (object.spec.note === "plain" ? object.kind : []));
  };
  const known = [...CRDS, ...["ConfigMap", "ClusterRole", "Local", "Global"].map((kind) => of(kind))];
  const [all, override] = [[...known, of("Foreign")], { "*/shop/*:spec.note": "set" }];
  expect(kindsAfter(known, ["*/shop/*"])).toEqual(["ClusterRole", "Global"]);
  expect(kindsAfter(all, ["foreign"], override)).toEqual(["ClusterRole", "Global"]);
  expect(() => kindsAfter(all, ["*/shop/*"])).toThrow('exclude: cannot tell whether "*/shop/*" selects foreign.a.io/x');
  expect(() => kindsAfter(all, [], override)).toThrow("overrides: cannot tell");
});

test.for([
  ["sensitiveFields", "note", "plain", ["ClusterRole", "Global"]],
  ["nonsensitiveFields", "env", "hunter2", ["Local"]],
])("in %s, a guess masks", ([argument, key, value, showing]) => {
  const objects = ["ClusterRole", "Local", "Global", "Foreign"].map((kind) => of(kind));
  const field = parseField(`*/shop/*:spec.${key}`, argument);
  const rules = { namespace: "shop", ignoreFields: [], sensitiveFields: [], sensitiveValues: [], [argument]: [field] };
  const display = new Display(rules, [...objects, ...CRDS]);
  expect(objects.filter((object) => display.show(object).includes(value)).map(({ kind }) => kind)).toEqual(showing);
});
