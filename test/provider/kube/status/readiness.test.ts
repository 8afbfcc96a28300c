import { expect, test } from "vitest";
import { readinessOf } from "../../../../provider/kube/status/readiness.ts";
import { parseWaitFor } from "../../../../provider/kube/status/wait-for.ts";
import { jobComplete, jobFailed, object, rolledOut } from "../../../support/objects.ts";

const live = (type, status, spec = {}) => object(...type.split(" "), "a", { spec, status }, { generation: 2 });
const when = (type, status, more = {}) => ({ conditions: [{ type, status, ...more }] });

test.for([
  ["apps/v1 Deployment", {}, "waiting"],
  ["apps/v1 Deployment", rolledOut(1), "waiting"],
  ["apps/v1 Deployment", rolledOut(2), "ready"],
  ["apps/v1 Deployment", { ...rolledOut(2), replicas: 2 }, "waiting"],
  ["apps/v1 Deployment", { observedGeneration: 2 }, "ready", { replicas: 0 }],
  ["apps/v1 Deployment", when("Progressing", "False", { reason: "ProgressDeadlineExceeded" }), "failed"],
  [
    "apps/v1 Deployment",
    { observedGeneration: 1, ...when("Progressing", "False", { reason: "ProgressDeadlineExceeded" }) },
    "waiting",
  ],
  ["apps/v1 StatefulSet", rolledOut(2), "ready"],
  [
    "apps/v1 StatefulSet",
    { ...rolledOut(2), updatedReplicas: 0, currentRevision: "a", updateRevision: "b" },
    "waiting",
  ],
  [
    "apps/v1 StatefulSet",
    { ...rolledOut(2), updatedReplicas: 0, updateRevision: "b" },
    "ready",
    { updateStrategy: { rollingUpdate: { partition: 1 } } },
  ],
  ["apps/v1 DaemonSet", { desiredNumberScheduled: 0 }, "waiting"],
  [
    "apps/v1 DaemonSet",
    { observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1 },
    "waiting",
  ],
  ["apps/v1 DaemonSet", { observedGeneration: 2, desiredNumberScheduled: 0 }, "ready"],
  ["batch/v1 Job", { active: 1 }, "waiting"],
  ["batch/v1 Job", {}, "ready", { suspend: true }],
  ["batch/v1 Job", jobComplete(), "ready"],
  ["batch/v1 Job", jobFailed(), "failed"],
  ["v1 Pod", { phase: "Running" }, "waiting"],
  ["v1 Pod", { phase: "Succeeded", ...when("Ready", "False") }, "ready"],
  ["v1 PersistentVolumeClaim", { phase: "Pending" }, "ready"],
  ["apiextensions.k8s.io/v1 CustomResourceDefinition", { conditions: null }, "waiting"],
  ["a.io/v1 Widget", undefined, "ready"],
  ["a.io/v1 Widget", when("Ready", "Unknown"), "waiting"],
  ["a.io/v1 Widget", when("Ready", "True", { observedGeneration: 1 }), "waiting"],
  ["a.io/v1 Widget", when("Reconciling", "True"), "waiting"],
  ["a.io/v1 Widget", when("Stalled", "True"), "failed"],
])("%s with status %j is %s", ([type, status, state, spec]) => {
  expect(readinessOf(live(type, status, spec)).state).toBe(state);
});

test.for([
  ["condition=synced", "ready"],
  ["condition=Synced=false", "waiting"],
  ["condition=Other", "waiting"],
  ["jsonpath={.status.phase}=Running", "ready"],
  ["jsonpath='{.status.phase}'=Done", "waiting"],
  ["jsonpath=.status.count=3", "ready"],
  ['jsonpath={.status.conditions[?(@.type=="Synced")].status}=True', "ready"],
  ["jsonpath={.status.a\\.io/b}", "ready"],
  ["jsonpath={..phase}", "ready"],
  ["jsonpath={.status.conditions[1]}", "waiting"],
  ["create", "ready"],
  ["delete", "waiting"],
])("wait_for %s is %s", ([expression, state]) => {
  const status = { phase: "Running", count: 3, "a.io/b": false, ...when("Synced", "True") };
  expect(parseWaitFor(expression)(live("a.io/v1 Widget", status)).state).toBe(state);
});

test.for(["Ready", "condition=", "jsonpath=", "jsonpath={.a[}"])("refuses wait_for %j", (expression) => {
  expect(() => parseWaitFor(expression)).toThrow("Invalid wait_for expression");
});
