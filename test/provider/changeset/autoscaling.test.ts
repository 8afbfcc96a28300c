import { expect, test } from "vitest";
import { contestedReplicas, scaledBy } from "../../../provider/changeset/autoscaling.ts";
import { desiredOf, optionsWith } from "../../support/inventory.ts";
import { deployment, object } from "../../support/objects.ts";

const shop = { namespace: "shop" };
const scaler = (scaleTargetRef, apiVersion = "autoscaling/v2", kind = "HorizontalPodAutoscaler") =>
  desiredOf(object(apiVersion, kind, "scaler", { spec: { scaleTargetRef } }, shop));
const web = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };

test.for([
  [["deployment.apps/shop/web"], scaler(web)],
  [["statefulset.apps/shop/web"], scaler({ ...web, kind: "StatefulSet" }, "autoscaling/v1")],
  [["rollout.argoproj.io/shop/web"], scaler({ apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", name: "web" })],
  [["deployment.apps/shop/web"], scaler({ name: "web" }, "keda.sh/v1alpha1", "ScaledObject")],
  [[], scaler(web, "example.com/v1")],
])("an autoscaler targets %j (%#)", ([targets, autoscaler]) => {
  expect([...scaledBy([autoscaler])]).toEqual(targets);
});

test.for([
  ["declares replicas", 1, deployment("web", {}, { replicas: 2 }, shop)],
  ["declares zero", 1, deployment("web", {}, { replicas: 0 }, shop)],
  ["declares none", 0, deployment("web", {}, {}, shop)],
  ["declares null", 0, deployment("web", {}, { replicas: null }, shop)],
  ["ignores them", 0, deployment("web", {}, { replicas: 2 }, shop), { ignore_fields: ["deployment:spec.replicas"] }],
  ["has another name", 0, deployment("worker", {}, { replicas: 2 }, shop)],
  ["is in another namespace", 0, deployment("web", {}, { replicas: 2 }, { namespace: "other" })],
])("beside a workload that %s, %i counts are contested", ([, count, workload, args]) => {
  expect(contestedReplicas([desiredOf(workload), scaler(web)], optionsWith(args))).toHaveLength(count);
});
