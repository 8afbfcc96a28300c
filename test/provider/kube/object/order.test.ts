import { expect, test } from "vitest";
import { refOf } from "../../../../provider/kube/object/identity.ts";
import { inDeletionWaves, inWaves } from "../../../../provider/kube/object/order.ts";
import { configMap, deployment, namespaceObject, object, widget, widgetDefinition } from "../../../support/objects.ts";

const namesIn = (order, objects) =>
  order(objects.map((one) => ({ object: one, ref: refOf(one) }))).map((wave) => wave.map(({ ref }) => ref.name).join());
const after = (target, namespace) => ({ namespace, annotations: { "config.kubernetes.io/depends-on": target } });

test("definitions, configuration, workloads, custom resources, admission, then what an APIService serves", () => {
  const objects = [
    widget("served.io", "aggregated"),
    object("apiregistration.k8s.io/v1", "APIService", "api", { spec: { group: "served.io", service: { name: "s" } } }),
    widget("a.io", "custom"),
    deployment("workload"),
    configMap("config"),
    object("v1", "ServiceAccount", "account"),
    widgetDefinition("a.io"),
  ];
  expect(namesIn(inWaves, objects)).toEqual([
    "widgets.a.io",
    "account",
    "config",
    "workload",
    "custom",
    "api",
    "aggregated",
  ]);
});

test("what lies in a Namespace follows it, however late that comes", () => {
  const objects = [
    configMap("inside", {}, { namespace: "late" }),
    namespaceObject("late", after("apps/Deployment/first")),
    deployment("first"),
  ];
  expect(namesIn(inWaves, objects)).toEqual(["first", "late", "inside"]);
});

test("a cycle or a malformed entry is an error, but does not block deletion", () => {
  for (const [target, message] of [
    ["/ConfigMap/a", /cycle/],
    ["ConfigMap/a", /invalid config.kubernetes.io/],
  ]) {
    const objects = [configMap("a", {}, after(target)), deployment("b")];
    expect(() => namesIn(inWaves, objects)).toThrow(message);
    expect(namesIn(inDeletionWaves, objects)).toEqual(["b", "a"]);
  }
});
