import { expect, test } from "vitest";
import {
  configUsedBy,
  labelSelectorOf,
  podsAwaitingReplacement,
  podsOfNewRevision,
  podsWithImagesOf,
} from "../../../../provider/kube/object/workload.ts";
import { deployment, object, withPodSpec, workload } from "../../../support/objects.ts";

const name = { name: "x" };
const names = (objects) => objects.map(({ metadata }) => metadata.name);
const pod = (podName, owner, labels = {}, image = "web:1") =>
  object("v1", "Pod", podName, { spec: { containers: [{ image }] } }, { labels, ownerReferences: [{ uid: owner }] });
const live = (kind, spec = {}, metadata = {}) => workload(kind, "web", {}, spec, { uid: "own", ...metadata });

test.for([
  ["ConfigMap", { containers: [{ env: [{ value: "a" }, { valueFrom: { configMapKeyRef: name } }] }] }],
  ["Secret", { containers: [{ env: [{ valueFrom: { secretKeyRef: name } }] }] }],
  ["ConfigMap", { initContainers: [{ envFrom: [{ configMapRef: name }] }] }],
  ["Secret", { containers: [{}, { envFrom: [{ secretRef: name }] }] }],
  ["ConfigMap", { volumes: [{ configMap: name }] }],
  ["Secret", { volumes: [{ secret: { secretName: "x" } }] }],
  ["ConfigMap", { volumes: [{ projected: { sources: [{ configMap: name }] } }] }],
  ["Secret", { volumes: [{ projected: { sources: [{ downwardAPI: {} }, { secret: name }] } }] }],
  [undefined, { imagePullSecrets: [name], volumes: null, containers: [{ env: "x", envFrom: [null] }] }],
])("a %s is used by %j", ([kind, spec]) => {
  const expected = kind ? [{ apiVersion: "v1", kind, namespace: "shop", name: "x" }] : [];
  expect(configUsedBy(withPodSpec(deployment("web"), spec), "shop")).toEqual(expected);
  expect(configUsedBy(object("v1", "Pod", "web", { spec }), "shop")).toEqual(expected);
});

test("a selector is spelt as a list request takes it", () => {
  const matchExpressions = [
    { key: "b", operator: "In", values: ["1", "2"] },
    { key: "c", operator: "NotIn", values: ["3"] },
    { key: "d", operator: "Exists" },
    { key: "e", operator: "DoesNotExist" },
  ];
  const selector = { matchLabels: { a: "0" }, matchExpressions };
  expect(labelSelectorOf(live("Deployment", { selector }))).toBe("a=0,b in (1,2),c notin (3),d,!e");
  expect(labelSelectorOf(object("v1", "ReplicationController", "a", { spec: { selector: { a: "0" } } }))).toBe("a=0");
});

test("a Deployment's new pods are those of its own ReplicaSet with its template", () => {
  const set = (uid, image, owner) => {
    const one = workload("ReplicaSet", "web", { image }, {}, { uid, ownerReferences: [{ uid: owner }] });
    one.spec.template.metadata = { labels: { app: "web", "pod-template-hash": uid } };
    return one;
  };
  const sets = [set("new", "web:1", "own"), set("old", "web:0", "own"), set("alien", "web:1", "other")];
  const pods = [pod("a", "new"), pod("b", "old", {}, "web:0"), pod("c", "alien")];
  expect(names(podsOfNewRevision(live("Deployment"), pods, sets))).toEqual(["a"]);
  expect(names(podsWithImagesOf(live("Deployment"), pods))).toEqual(["a", "c"]);
});

test.for([
  [{ ...live("StatefulSet"), status: { updateRevision: "2" } }, "controller-revision-hash", ["a"]],
  [
    live("DaemonSet", {}, { annotations: { "deprecated.daemonset.template.generation": "2" } }),
    "pod-template-generation",
    ["a"],
  ],
  [{ ...live("Job"), apiVersion: "batch/v1" }, "any", ["a", "b"]],
])("the new pods of a $0.kind", ([owner, label, expected]) => {
  const pods = [
    pod("a", "own", { [label]: "2" }),
    pod("b", "own", { [label]: "1" }),
    pod("c", "other", { [label]: "2" }),
  ];
  expect(names(podsOfNewRevision(owner, pods))).toEqual(expected);
});

test.for([
  [{}, ["web-0", "web-1"]],
  [{ updateStrategy: { rollingUpdate: { partition: 1 } } }, ["web-1"]],
  [{ podManagementPolicy: "Parallel" }, []],
])("a StatefulSet with %j has yet to replace %j", ([spec, expected]) => {
  const pods = ["1", "1", "2"].map((hash, index) => pod(`web-${index}`, "own", { "controller-revision-hash": hash }));
  const set = { ...live("StatefulSet", spec), status: { updateRevision: "2" } };
  expect(names(podsAwaitingReplacement(set, pods))).toEqual(expected);
});
