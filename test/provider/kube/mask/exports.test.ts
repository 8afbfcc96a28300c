import { expect, test } from "vitest";
import { Display } from "../../../../provider/kube/mask/display.ts";
import {
  exportedValue,
  mayOverlap,
  parseExports,
  refuseMasked,
  sourceOf,
} from "../../../../provider/kube/mask/exports.ts";
import { displayRulesOf } from "../../../../provider/lifecycle/arguments.ts";
import { blankOf } from "../../../../schema/block.ts";
import { manifestBlock } from "../../../../schema/manifest.ts";
import { desiredOf, liveOf } from "../../../support/inventory.ts";
import { configMap, deployment, LAST_APPLIED, secret, service } from "../../../support/objects.ts";

const entryFor = (text) => parseExports({ out: text })[0];
const web = service("web", {
  clusterIP: "10.0.0.1",
  externalName: "",
  publishNotReadyAddresses: false,
  selector: null,
});
const objects = [web, service("db"), deployment("web")].map(desiredOf);

test("a null entry is left out, and a selector finds its one object", () => {
  expect(parseExports({ out: null })).toEqual([]);
  expect(sourceOf(entryFor("service/web:spec.clusterIP"), objects).object).toBe(web);
});

test.for([
  ["service/web:*", "names no field"],
  ["service/web:spec[", ""],
  ["service/other:spec.clusterIP", "matches no object"],
  ["service:spec.clusterIP", "matches both Service/web and Service/db"],
])("the error for %s names the entry", ([text, cause]) => {
  expect(() => sourceOf(entryFor(text), objects)).toThrow(new RegExp(`export "out".*${cause}`));
});

test.for([
  ["spec.clusterIP", "10.0.0.1"],
  ["spec.externalName", ""],
  ["spec.publishNotReadyAddresses", "false"],
  ["spec.ports[0].port", "80"],
  ["spec.ports[0]", '{"port":80}'],
  ["spec.ports[*].port", "[80]"],
  ["spec.selector", undefined],
  ["status.loadBalancer.ingress[0].hostname", undefined],
  ["metadata.annotations", '{"a":"1"}'],
  ["metadata.managedFields", undefined],
])("%s exports %j", ([field, expected]) => {
  const live = liveOf(web, { a: "1", [LAST_APPLIED]: "{}" }, { managedFields: [{ manager: "kubectl" }] });
  expect(exportedValue(entryFor(field), live)).toBe(expected);
});

const TOKEN = "spec.template.spec.containers[0].env[name=API_TOKEN].value";
const worker = deployment("worker", { env: [{ name: "API_TOKEN", value: "not-for-plans" }] });
const credentials = secret("a", { k: "not-for-plans" });
test.for([
  ["stringData.k", true, credentials],
  ["data.filledInLater", true, credentials],
  ["metadata.uid", false, credentials],
  [TOKEN, true, worker],
  ["spec.template", true, worker],
  [TOKEN, false, worker, { nonsensitive_fields: [TOKEN] }],
  ["spec.clusterIP", false, web],
  ["spec.clusterIP.inside", false, web],
  ["spec.clusterIP", true, web, { sensitive_fields: ["spec.clusterIP"] }],
  ["status.address", true, web, { sensitive_fields: ["status.address"] }],
  ["data.url", true, configMap("a", { url: "https://not-for-plans@db" }), { sensitive_values: ["not-for-plans"] }],
])("%s is refused as masked: %s (%#)", ([field, isRefused, document, args]) => {
  const display = new Display(displayRulesOf({ ...blankOf(manifestBlock), ...args }), [document]);
  const attempt = expect(() => refuseMasked(entryFor(field), document, display));
  if (isRefused) attempt.toThrow(`export "out": ${field} is masked`);
  else attempt.not.toThrow();
});

test.for([
  ["spec.ports", "spec.ports[0].port", true],
  ["spec.ports[0].port", "spec", true],
  ["spec.ports[name=web].port", "spec.ports[0].port", true],
  ["spec.ports[*].port", "spec.ports[0].name", false],
  ["status.loadBalancer", "spec.template", false],
])("%s and %s may overlap: %s", ([a, b, expected]) => {
  expect(mayOverlap(entryFor(a).path, entryFor(b).path)).toBe(expected);
});
