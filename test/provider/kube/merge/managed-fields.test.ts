import { expect, test } from "vitest";
import { fieldOwnersOf, ownersOfItem, ownersOfKey } from "../../../../provider/kube/merge/managed-fields.ts";
import { managedBy } from "../../../support/inventory.ts";
import { configMap } from "../../../support/objects.ts";

const managedFields = [
  managedBy("a", "Apply", ["f:replicas"], ["f:selector"], ["f:ports", 'k:{"port":53,"protocol":"TCP"}', "f:name"]),
  managedBy("b", "Update", ["f:ports", "."], ["f:ports", 'k:{"port":53,"protocol":"UDP"}'], ["f:finalizers", 'v:"x"']),
  { ...managedBy("scaler", "Update", ["f:replicas"]), subresource: "scale" },
  { ...managedBy("controller", "Update", ["f:replicas"]), subresource: "status" },
];

test.for([
  [["replicas"], ["a", "scaler"]],
  [["paused"], []],
  [["selector", "app"], ["a"]],
  [["ports"], ["a", "b"]],
  [["ports", { item: { port: 53, protocol: "TCP", name: "dns" } }, "name"], ["a"]],
  [["ports", { item: { port: 53, protocol: "TCP" } }, "targetPort"], []],
  [["ports", { item: { port: 53, protocol: "UDP" } }], ["b"]],
  [["ports", { item: { port: 54, protocol: "UDP" } }], []],
  [["finalizers", { item: "x" }], ["b"]],
  [["finalizers", { item: "y" }], []],
])("%j is owned by %j", ([steps, managers]) => {
  const narrow = (owners, step) => (step.item ? ownersOfItem(owners, step.item) : ownersOfKey(owners, step));
  const owners = steps.reduce(narrow, fieldOwnersOf(configMap("a", {}, { managedFields })));
  expect(owners.map(({ manager }) => manager)).toEqual(managers);
});

test("an object without managedFields has no owners", () => {
  expect(fieldOwnersOf(configMap("a"))).toEqual([]);
});
