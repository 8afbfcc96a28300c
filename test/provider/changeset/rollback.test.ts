import { expect, test } from "vitest";
import { decideRollback } from "../../../provider/changeset/rollback.ts";
import { entryOf, optionsWith } from "../../support/inventory.ts";
import {
  claim,
  configMap,
  deployment,
  job,
  namespaceObject,
  widget,
  widgetDefinition,
  workload,
} from "../../support/objects.ts";

const db = (replicas, persistentVolumeClaimRetentionPolicy = {}) =>
  workload("StatefulSet", "db", {}, { replicas, volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy });
const [old, changed] = [configMap("a", { k: "1" }), configMap("a", { k: "2" })];

function fateOf(before, now, takenOver = []) {
  const rollback = decideRollback(before, now, new Set(takenOver), optionsWith());
  return ["restored", "departing", "left"].filter((fate) => rollback[fate].length > 0).join() || "untouched";
}

test.for([
  ["an unchanged object", "untouched", old, old],
  ["a changed object", "restored", old, changed],
  ["a pruned object", "restored", old, undefined],
  ["a new object", "departing", undefined, old],
  ["a new Job", "departing", undefined, job("a")],
  ["a changed Job", "left", job("a"), job("a", "migrate:2")],
  ["an unchanged claim", "untouched", claim("a"), claim("a")],
  ["a new claim", "left", undefined, claim("a")],
  ["a claim that has grown", "left", claim("a"), claim("a", { resources: { requests: { storage: "2Gi" } } })],
  ["a new Namespace", "left", undefined, namespaceObject("a")],
  ["a changed CRD", "left", widgetDefinition("a.io"), widgetDefinition("a.io", { more: {} })],
  ["a new custom resource", "left", undefined, widget("a.io", "a")],
  ["a changed custom resource", "restored", widget("a.io", "a"), widget("a.io", "a", { size: 2 })],
  ["a new StatefulSet", "departing", undefined, db(1)],
  ["a new StatefulSet that deletes its claims", "left", undefined, db(1, { whenDeleted: "Delete" })],
  ["a StatefulSet that has grown", "restored", db(1), db(2)],
  ["one that deletes claims as it shrinks", "left", db(1, { whenScaled: "Delete" }), db(2, { whenScaled: "Delete" })],
])("%s is %s", ([, fate, before, now]) => {
  expect(fateOf(before ? [entryOf(before)] : [], now ? [entryOf(now)] : [])).toBe(fate);
});

test("what an entry knows decides too", () => {
  expect(fateOf([entryOf(old)], [entryOf(old, { status: { state: "unwritten" } })])).toBe("restored");
  expect(fateOf([entryOf(old, { document: undefined })], [entryOf(changed)])).toBe("left");
  expect(fateOf([], [entryOf(old, { status: { state: "missing" } })])).toBe("untouched");
  expect(fateOf([], [entryOf(old)], ["configmap/a"])).toBe("left");
});

test("allow_recreate holds only for what holds no data", () => {
  const entries = [deployment("web"), claim("a"), widget("a.io", "a"), db(1, { whenDeleted: "Delete" })].map((one) =>
    entryOf(one),
  );
  const { options } = decideRollback(entries, entries, new Set(), optionsWith({ allow_recreate: ["*"] }));
  expect(options.deletion.allowRecreate).toMatchObject([{ kind: "deployment.apps", name: "web" }]);
});
