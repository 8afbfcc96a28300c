import { expect, test } from "vitest";
import { computeChangeset } from "../../../provider/changeset/changeset.ts";
import { inPhases } from "../../../provider/changeset/steps.ts";
import { desiredOf, entryOf, optionsWith } from "../../support/inventory.ts";
import { configMap, deployment, namespaceObject, object, widget, widgetDefinition } from "../../support/objects.ts";

function changesetOf(documents, applied, args) {
  const options = optionsWith(args);
  return computeChangeset(
    documents.map(desiredOf),
    { entries: applied.map((one) => entryOf(one)), options },
    { options },
  );
}
const linesOf = (changes) => changes.map(({ phase, action, ref }) => `${phase} ${action} ${ref.name}`);

test("every object gets one action, in the phase of what it needs", () => {
  const { writes, removals } = changesetOf(
    [
      widget("example.com", "w"),
      deployment("web", { image: "web:2" }),
      configMap("same"),
      widgetDefinition("example.com"),
    ],
    [deployment("web"), configMap("same"), configMap("old"), deployment("worker")],
  );
  expect(linesOf(writes)).toEqual(["0 create widgets.example.com", "1 none same", "2 update web", "3 create w"]);
  expect(linesOf(removals)).toEqual(["0 delete worker", "1 delete old"]);
});

const inShop = configMap("a", {}, { namespace: "shop" });
const beta = { ...widget("example.com", "w"), apiVersion: "example.com/v1beta1" };
test.for([
  ["a new namespace", [inShop], [configMap("a", {}, { namespace: "old" })], ["0 create a"], ["0 delete a"]],
  ["a new API version", [widget("example.com", "w")], [beta], ["0 update w"], []],
  ["a new group", [widget("example.org", "w")], [beta], ["0 create w"], ["0 delete w"]],
  ["a Namespace that is still used", [inShop], [inShop, namespaceObject("shop")], ["0 none a"], ["0 release shop"]],
  ["the Namespace of the application's parent", [], [namespaceObject("x")], [], ["0 release x"], { app: "shop" }],
])("%s", ([, documents, applied, written, removed, args]) => {
  const { writes, removals } = changesetOf(documents, applied, args);
  expect([linesOf(writes), linesOf(removals)]).toEqual([written, removed]);
});

test("a write knows whether a declared autoscaler targets it", () => {
  const scaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
    spec: { scaleTargetRef: { name: "web" } },
  });
  const { writes } = changesetOf([deployment("web"), deployment("worker"), scaler], []);
  expect(writes.map(({ hasDeclaredAutoscaler }) => hasDeclaredAutoscaler)).toEqual([true, false, false]);
});

test("phases are in order, without empty ones", () => {
  const [a, b, c] = [3, 0, 3].map((phase, id) => ({ phase, id }));
  expect(inPhases([a, b, c])).toEqual([[b], [a, c]]);
});

const [kept, added] = [configMap("kept"), configMap("added")];
test.for([
  ["an object that changes", [kept, deployment("web", { image: "web:2" }), added], [kept, deployment("web")], ["web"]],
  ["no workload that is unchanged", [deployment("web"), kept, added], [deployment("web"), kept], ["kept"]],
  ["an object that stays", [deployment("web"), added], [kept, deployment("web")], ["web"]],
  ["one that leaves, if all do", [added], [kept], ["kept"]],
  ["nothing in a create", [added], [], []],
  ["nothing if it adds none", [configMap("kept", { a: "1" })], [kept, deployment("web")], []],
])("the objects that an apply adds are first named on %s", ([, documents, applied, marked]) => {
  const [first] = changesetOf(documents, applied).steps;
  const steps = marked.map((name) => ({ type: "announce", refs: [{ name }], added: [{ name: "added" }] }));
  expect(first.type === "announce" ? [first] : []).toMatchObject(steps);
});
