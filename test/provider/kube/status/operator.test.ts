import { expect, test } from "vitest";
import { mayAwaitOperator, versionsReportingReady } from "../../../../provider/kube/status/operator.ts";
import { configMap, object, widget, widgetDefinition } from "../../../support/objects.ts";

const withStatus = (status) => ({ ...widget("a.io", "a"), status });
const repository = (type) => object("source.toolkit.fluxcd.io/v1", "HelmRepository", "a", { spec: { type } });

test.for([
  ["no status", widget("a.io", "a"), true],
  ["a status that its CRD defaults", withStatus({ observedGeneration: -1 }), true],
  ["only another condition", withStatus({ conditions: [{ type: "Issuing", status: "True" }] }), true],
  ["an answer", withStatus({ conditions: [{ type: "Ready", status: "False" }] }), false],
  ["a suspended object", widget("a.io", "a", { suspend: true }), false],
  ["a paused object", widget("a.io", "a", {}, { annotations: { "crossplane.io/paused": "true" } }), false],
  ["a HelmRepository", repository("default"), true],
  ["a HelmRepository of type oci", repository("oci"), false],
  ["a built-in kind", configMap("a"), false],
])("whether an operator may yet answer, given %s", ([, live, expected]) => {
  expect(mayAwaitOperator(live)).toBe(expected);
});

test.for([
  ['.status.conditions[?(@.type=="Ready")].status', { status: {} }, ["a.io/v1"]],
  [".status.conditions[?(@.type == 'Ready')].reason", { status: {} }, ["a.io/v1"]],
  ['.status.conditions[?(@.type=="Ready")].status', {}, []],
  ['.status.conditions[?(@.type=="ReadyToUse")].status', { status: {} }, []],
  [".status.readyReplicas", { status: {} }, []],
])("a column for %s with the subresources %j promises Ready in %j", ([jsonPath, subresources, expected]) => {
  const definition = widgetDefinition("a.io");
  Object.assign(definition.spec.versions[0], { subresources, additionalPrinterColumns: [{ jsonPath }] });
  expect(versionsReportingReady(definition)).toEqual(expected);
});
