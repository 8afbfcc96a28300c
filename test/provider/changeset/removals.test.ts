import { expect, test } from "vitest";
import { decideRemovals, isInTheWayOf } from "../../../provider/changeset/removals.ts";
import { refOf } from "../../../provider/kube/object/identity.ts";
import { entryOf, heldBy, liveOf, optionsWith } from "../../support/inventory.ts";
import {
  ADOPTED,
  claim,
  configMap,
  deployment,
  namespaceObject,
  object,
  service,
  widget,
  widgetDefinition,
} from "../../support/objects.ts";

const inShop = { namespace: "shop" };
const [shop, settings] = [namespaceObject("shop"), configMap("a", {}, inShop)];
const definition = widgetDefinition("example.com");
const instance = widget("example.com", "w", {}, inShop);
const POLICY = "helm.sh/resource-policy";

const seen = (document, annotations = heldBy("me"), more = {}) => ({
  entry: entryOf(document, more),
  observation: { live: liveOf(document, annotations) },
});
const decide = (departure, args, operation = "update") =>
  decideRemovals([departure], [], optionsWith(args), operation)[0];

/** Each rule in the order of precedence, with the facts that make it apply. */
const RULES = [
  ["none", "it is gone", { entry: { status: { state: "missing" } } }],
  ["none", "someone else has taken it over or recreated it", { entry: { ownership: "foreign" } }],
  ["release", "other resources declare it, and it goes with the last of them", { entry: { sharedWith: ["other"] } }],
  ["release", "keep selects it", { args: { keep: ["namespace/default"] } }],
  ["release", `it is annotated ${POLICY}: keep`, { entry: { traits: { hasKeepPolicy: true } } }],
  ["release", "it was apply_only", { entry: { origin: { type: "imported", applyOnly: true, byLabel: true } } }],
  [
    "release",
    "a label: import found it, and no content has been applied to it",
    { entry: { origin: { type: "imported", byLabel: true } } },
  ],
  ["release", "it was adopted, not created, by this resource", { entry: { origin: { type: "adopted" } } }],
  ["release", "it is a system namespace", {}],
];

test.for(RULES)("%s if %s, whatever later rules say", (rule) => {
  const facts = RULES.slice(RULES.indexOf(rule))
    .map((row) => row[2])
    .reverse();
  const [entry, args] = ["entry", "args"].map((part) => Object.assign({}, ...facts.map((one) => one[part])));
  expect(decide({ entry: entryOf(namespaceObject("default"), entry) }, args)).toMatchObject({
    action: rule[0],
    reason: rule[1],
  });
});

const claimed = (outcome, annotations = heldBy("me")) => ({
  entry: entryOf(settings),
  observation: { live: liveOf(settings, annotations), claim: outcome },
});
test.for([
  ["was created here", "delete", seen(settings)],
  ["has not been read", "delete", { entry: entryOf(settings) }],
  ["was imported by name", "delete", seen(settings, {}, { origin: { type: "imported" } })],
  [
    "was imported from a resource",
    "delete",
    seen(settings, heldBy("old"), { origin: { type: "imported", formerHolders: ["old"] } }),
  ],
  ["has lost its marks", "delete", seen(settings, {})],
  ["was missing and has turned up", "delete", seen(settings, heldBy("me"), { status: { state: "missing" } })],
  ["keep does not select", "delete", seen(settings), { keep: ["configmap/b", "configmap/other/a"] }],
  ["has another resource policy", "delete", seen(settings, { [POLICY]: "delete" })],
  ["has lost its keep policy", "delete", seen(settings, {}, { traits: { hasKeepPolicy: true } })],
  ["only has a system namespace's name", "delete", seen(configMap("default"))],
  ["has gone since the refresh", "none", { entry: entryOf(settings), observation: { live: undefined } }],
  ["someone has recreated", "none", seen(settings, {}, { uid: "earlier" })],
  ["another resource has taken", "none", seen(settings, heldBy("other"))],
  ["bears the adopted mark", "release", seen(settings, { ...heldBy("me"), [ADOPTED]: "true" })],
  ["has a keep policy in capitals", "release", seen(settings, { [POLICY]: " Keep" })],
  ["another resource has joined", "release", seen(settings, heldBy("me", "other"))],
  ["the other holder has left", "delete", seen(settings, heldBy("me"), { sharedWith: ["other"] })],
  ["all holders give up", "delete", { ...seen(settings, heldBy("me", "b", "c")), leavers: new Set(["b", "c"]) }],
  ["some holders give up", "release", { ...seen(settings, heldBy("me", "b", "c")), leavers: new Set(["b"]) }],
  ["has moved to another resource", "release", claimed("written")],
  ["moves to a resource that failed", "hold", claimed("failed"), { keep: ["*"] }],
  ["a resource that failed has marked", "release", claimed("failed", heldBy("me", "other"))],
  ...["kube-system", "kube-public", "kube-node-lease"].map((name) => [
    `is ${name}`,
    "release",
    seen(namespaceObject(name)),
  ]),
])("an object that %s: %s", ([, action, departure, args]) => {
  expect(decide(departure, args).action).toBe(action);
});

test.for([
  ["update", [], "release"],
  ["update", ["persistentvolumeclaim"], "delete"],
  ["destroy", [], "delete"],
])("the last holder of stored data, in an %s with allow_prune = %j: %s", ([operation, allow_prune, action]) => {
  const departure = seen(claim("data"), heldBy("me"), { sharedWith: ["other"] });
  expect(decide(departure, { allow_prune }, operation)).toMatchObject({ action, wasShared: true });
});

test("a cluster-scoped object that was recorded with a namespace is still declared", () => {
  const departure = { ...seen(shop), entry: entryOf(namespaceObject("shop", inShop)) };
  expect(decideRemovals([departure], [refOf(shop)], optionsWith())).toMatchObject([
    { action: "none", reason: "it is still declared" },
  ]);
});

const adopted = (document) => ({ entry: entryOf(document, { origin: { type: "adopted" } }) });
test.for([
  ["a declared object", shop, [], [settings], "ConfigMap/shop/a needs it"],
  ["a released object", shop, [adopted(settings)], [], "ConfigMap/shop/a needs it"],
  ["someone else's object", shop, [seen(settings, heldBy("other"))], [], "ConfigMap/shop/a needs it"],
  ["a declared instance", definition, [], [instance], "Widget/shop/w needs it"],
  ["a released instance", definition, [adopted(instance)], [], "Widget/shop/w needs it"],
])("%s spares what it would go with", ([, holder, others, remaining, reason]) => {
  const changes = decideRemovals([seen(holder), ...others], remaining.map(refOf), optionsWith());
  expect(changes[0]).toMatchObject({ ref: refOf(holder), action: "release", reason, phase: 0 });
});

test.for([
  ["an object that is deleted too", shop, [seen(settings)], []],
  ["an object that is gone", shop, [{ entry: entryOf(settings), observation: { live: undefined } }], []],
  ["an object elsewhere", shop, [], [configMap("a", {}, { namespace: "other" })]],
  ["the default ServiceAccount", shop, [adopted(object("v1", "ServiceAccount", "default", {}, inShop))], []],
  ["a kind of another group", definition, [], [widget("example.org", "w")]],
])("%s spares nothing", ([, holder, others, remaining]) => {
  const changes = decideRemovals([seen(holder), ...others], remaining.map(refOf), optionsWith());
  expect(changes.at(-1)).toMatchObject({ ref: refOf(holder), action: "delete" });
});

test("releases come first, and deletions run in the reverse of the order of creation", () => {
  const deleted = [shop, definition, settings, deployment("web", {}, {}, inShop), instance].map((one) => seen(one));
  const changes = decideRemovals([...deleted, adopted(configMap("b"))], [], optionsWith());
  expect(changes.map(({ phase, action, ref }) => `${phase} ${action} ${ref.name}`)).toEqual([
    "0 release b",
    "1 delete w",
    "2 delete web",
    "3 delete a",
    "4 delete shop",
    "4 delete widgets.example.com",
  ]);
});

test.for([
  [{ ports: [{ port: 1, nodePort: 30001 }] }, { ports: [{ port: 2, nodePort: 30001 }] }, true],
  [{ ports: [{ port: 1, nodePort: 30001 }] }, { ports: [{ port: 1, nodePort: 30002 }] }, false],
  [{ ports: [{ port: 1, nodePort: 30001 }] }, { healthCheckNodePort: 30001 }, true],
  [{ clusterIP: "10.0.0.9" }, { clusterIPs: ["fd00::9", "10.0.0.9"] }, true],
  [{ clusterIP: "None" }, { clusterIP: "None" }, false],
  [{ clusterIP: "" }, { clusterIP: "" }, false],
])("a Service that wants %j, where one with %j leaves, must wait for it: %s", ([wanted, held, expected]) => {
  expect(isInTheWayOf(service("new", wanted), service("old", held))).toBe(expected);
});
