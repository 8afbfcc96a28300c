import { expect, test } from "vitest";
import { readinessOf, withoutPastDeadline } from "../../../../provider/kube/status/readiness.ts";
import { object, rolledOut } from "../../../support/objects.ts";

const live = (type, status, spec = {}) => object(...type.split(" "), "a", { spec, status }, { generation: 2 });
const when = (type, status, more = {}) => ({ conditions: [{ type, status, ...more }] });
const API_SERVICE = "apiregistration.k8s.io/v1 APIService";
const revisions = (currentRevision, updateRevision) => ({ ...rolledOut(2, 2), currentRevision, updateRevision });
const partitioned = (partition) => ({ replicas: 2, updateStrategy: { rollingUpdate: { partition } } });

test.for([
  [API_SERVICE, {}, "the API server has not checked it yet"],
  [API_SERVICE, when("Available", "False", { reason: "MissingEndpoints" }), "Available is False (MissingEndpoints)"],
  [API_SERVICE, when("Available", "True"), undefined],
  [
    "apps/v1 StatefulSet",
    { ...revisions("a", "a"), updatedReplicas: 1 },
    "1 of 2 replicas are updated",
    partitioned(0),
  ],
  ["apps/v1 StatefulSet", { ...revisions("a", "b"), updatedReplicas: 1 }, undefined, partitioned(1)],
  ["apps/v1 StatefulSet", revisions("a", "b"), "its new revision is not current yet", { replicas: 2 }],
  ["apps/v1 StatefulSet", {}, "its controller has not seen it", { replicas: 0 }],
  ["apps/v1 Deployment", {}, "its controller has not seen it", { replicas: 0 }],
  ["apps/v1 Deployment", { ...rolledOut(2), replicas: 2, unavailableReplicas: 1 }, "1 of 2 replicas are not available"],
  ["apps/v1 Deployment", { ...rolledOut(2), replicas: 2 }, "1 old replicas have not ended"],
  ["apps/v1 ReplicaSet", { ...rolledOut(2), ...when("ReplicaFailure", "True") }, "ReplicaFailure is True"],
])("%s with status %j waits because: %s", ([type, status, reason, spec]) => {
  expect(readinessOf(live(type, status, spec))).toEqual(reason ? { state: "waiting", reason } : { state: "ready" });
});

test.for([
  ["a deadline from before the change", 1, "noon", "waiting"],
  ["a deadline since the change", 1, "evening", "failed"],
  ["a write that changed nothing", 2, "noon", "failed"],
])("%s", ([, observedAtWrite, time, state]) => {
  const exceeded = (observedGeneration, lastUpdateTime) =>
    live("apps/v1 Deployment", {
      observedGeneration,
      ...when("Progressing", "False", { reason: "ProgressDeadlineExceeded", lastUpdateTime }),
    });
  expect(readinessOf(withoutPastDeadline(exceeded(2, time), exceeded(observedAtWrite, "noon"))).state).toBe(state);
});
