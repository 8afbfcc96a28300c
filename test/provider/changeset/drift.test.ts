import { expect, test } from "vitest";
import { droppedFields, fingerprintOf, withLiveValues } from "../../../provider/changeset/drift.ts";
import { desiredOf, liveOf, memberOf, optionsWith } from "../../support/inventory.ts";
import { claim, configMap, deployment, LAST_APPLIED, secret, widget } from "../../support/objects.ts";

const map = (data) => configMap("a", data);
const one = map({ k: "1" });
const applied = (document) => ({ [LAST_APPLIED]: JSON.stringify(document) });
const ignoring = { ignore_fields: ["data.k"] };
const withEnv = (...names) => deployment("web", { env: names.map((name) => ({ name, value: "1" })) });
const listing = (...names) => widget("example.com", "w", { items: names.map((name) => ({ name })) });
const cpu = (amount) => deployment("web", { resources: { limits: { cpu: amount } } });
const encoded = (k) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, data: { k: btoa(k) } });

test.for([
  ["a declared value", false, liveOf(map({ k: "2" }))],
  ["what was last applied", false, liveOf(one, applied(one))],
  ["the application", false, liveOf(one, {}, memberOf("shop"))],
  ["an undeclared key", true, liveOf(map({ k: "1", theirs: "1" }), { note: "theirs" })],
  ["the status", true, liveOf({ ...one, status: { phase: "Ready" } })],
  ["an ignored value", true, liveOf(map({ k: "2" })), ignoring],
])("a change of %s keeps the fingerprint: %s", ([, isKept, live, args]) => {
  const [before, after] = [liveOf(one), live].map((found) => fingerprintOf(desiredOf(one), found, optionsWith(args)));
  expect(before.digest === after.digest).toBe(isKept);
});

test.for([
  ["others' keys", one, liveOf(map({ k: "1", theirs: "1" }))],
  ["an ignored value", one, liveOf(map({ k: "2" })), ignoring],
  ["an injected variable", withEnv("A"), liveOf(withEnv("A", "B"))],
  ["a respelt quantity", cpu(0.5), liveOf(cpu("500m"))],
  ["an encoded Secret", secret("a", { k: "1" }), liveOf(encoded("1"))],
  ["a bound claim", claim("a", { volumeName: "" }), liveOf(claim("a", { volumeName: "disk" }))],
  ["a declared status", { ...one, status: { phase: "New" } }, liveOf({ ...one, status: { phase: "Ready" } })],
  ["what the server would change again", one, liveOf(map({ k: "2" })), {}, liveOf(map({ k: "2" }))],
])("no drift: %s", ([, document, live, args, merged]) => {
  expect(withLiveValues(desiredOf(document), live, optionsWith(args), merged)).toBe(document);
});

const two = map({ k: "1", more: "1" });
test.for([
  ["a changed value", one, liveOf(map({ k: "2", theirs: "1" })), map({ k: "2" })],
  ["a removed key", two, liveOf(one), one],
  ["a key that kubectl apply added, and would remove", one, liveOf(two, applied(two)), two],
  ["a key that the server would remove", one, liveOf(two), two, {}, liveOf(one)],
  ["an item in a custom resource", listing("a"), liveOf(listing("a", "b")), listing("a", "b")],
  ["a Secret, spelt as its document", secret("a", { k: "1" }), liveOf(encoded("2")), secret("a", { k: "2" })],
  ["beside an ignored value", two, liveOf(map({ k: "2", more: "2" })), map({ k: "1", more: "2" }), ignoring],
  [
    "beside a declared status",
    { ...one, status: { a: 1 } },
    liveOf(map({ k: "2" })),
    { ...map({ k: "2" }), status: { a: 1 } },
  ],
])("drift: %s", ([, document, live, expected, args, merged]) => {
  expect(withLiveValues(desiredOf(document), live, optionsWith(args), merged)).toEqual(expected);
});

test.for([
  [["spec.colour"], { size: 1, colour: "red" }, { size: 1 }],
  [[], { size: 1, paused: false, tags: [], note: "" }, { size: 1 }],
  [[], { size: 1 }, { size: 2 }],
])("the server has dropped %j of %j", ([dropped, declared, stored]) => {
  const [document, live] = [declared, stored].map((spec) => widget("example.com", "w", spec));
  expect(droppedFields(desiredOf(document), liveOf(live), optionsWith())).toEqual(dropped);
});
