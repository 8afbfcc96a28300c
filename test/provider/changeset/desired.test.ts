import { expect, test } from "vitest";
import { declaresSame, resolveDesired } from "../../../provider/changeset/desired.ts";
import { refOf } from "../../../provider/kube/object/identity.ts";
import { desiredOf, entryOf, optionsWith } from "../../support/inventory.ts";
import { configMap, namespaceObject, secret, widget, widgetDefinition } from "../../support/objects.ts";

const bare = configMap("a");
const placed = (namespace) => configMap("a", undefined, { namespace });
const scopes = new Map([
  ["configmap", true],
  ["namespace", false],
  ["widget.example.com", true],
]);
const cluster = { scopes, contextNamespace: "context" };

function resolve(documents, { namespace = null, formerly = null, entries = [], isOffline = false } = {}) {
  const declared = new Map(
    documents.map((object, index) => [desiredOf(object).key, { object, place: `Document ${index + 1}` }]),
  );
  const desired = { declared, shown: {}, options: optionsWith({ namespace }) };
  return resolveDesired(
    desired,
    { entries, options: optionsWith({ namespace: formerly }) },
    isOffline ? undefined : cluster,
  );
}

const recorded = [entryOf(placed("recorded"), { key: "configmap/a" })];
const imported = [entryOf(placed("imported"), { origin: { type: "imported" } })];
const instance = widget("example.com", "w");
test.for([
  ["its own namespace first", "own", [placed("own")], { namespace: "argument" }],
  ["then the argument", "argument", [bare], { namespace: "argument", entries: recorded }],
  ["then where it was applied", "recorded", [bare], { entries: recorded }],
  ["or where it was imported", "imported", [bare], { entries: imported }],
  ["then the context", "context", [bare], {}],
  ["the context once the argument is removed", "context", [bare], { formerly: "recorded", entries: recorded }],
  ["the context beside an imported namesake", "context", [bare, placed("imported")], { entries: imported }],
  ["none without a cluster", "", [bare], { isOffline: true }],
  ["none for a cluster-scoped kind", "", [namespaceObject("a", { namespace: "own" })], { namespace: "argument" }],
  [
    "none if the content's CRD says so",
    "",
    [instance, widgetDefinition("example.com", {}, "Cluster")],
    { namespace: "argument" },
  ],
  [
    "the argument if the content's CRD says so",
    "argument",
    [instance, widgetDefinition("example.com")],
    { namespace: "argument", isOffline: true },
  ],
  ["the argument for an unknown kind", "argument", [instance], { namespace: "argument", isOffline: true }],
  [
    "none if it was recorded without",
    "",
    [instance],
    { namespace: "argument", entries: [entryOf(instance)], isOffline: true },
  ],
])("a document takes %s", ([, namespace, documents, setting]) => {
  expect(resolve(documents, setting)[0].ref).toEqual({ ...refOf(documents[0]), namespace });
});

test("two documents that resolve to one object are refused", () => {
  expect(() => resolve([bare, placed("shop")], { namespace: "shop" })).toThrow(
    "Document 2: ConfigMap/shop/a is declared twice",
  );
});

test.for([
  ["an equal document", true, configMap("a"), bare],
  ["a namespace spelt out", true, bare, placed("shop")],
  ["a Secret spelt anew", true, secret("a", { k: "1" }), { ...configMap("a", { k: "MQ==" }), kind: "Secret" }],
  ["an ignored change", true, bare, configMap("a", { key: "other" }), ["data.key"]],
  ["a change ignored on another kind", false, bare, configMap("a", { key: "other" }), ["secret:data.key"]],
  ["a new label", false, bare, configMap("a", undefined, { labels: { a: "b" } })],
  ["no earlier document", false, undefined, bare],
])("%s makes the same object: %s", ([, expected, before, after, ignore_fields = []]) => {
  const ref = { ...refOf(after), namespace: "shop" };
  expect(declaresSame(before, after, ref, optionsWith({ ignore_fields }).ignoreFields)).toBe(expected);
});
