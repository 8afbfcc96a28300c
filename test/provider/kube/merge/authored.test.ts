import { expect, test } from "vitest";
import { contentOfLive } from "../../../../provider/kube/merge/authored.ts";

const owning = (manager, operation, key) => ({ manager, operation, fieldsV1: { "f:data": { [`f:${key}`]: {} } } });

test.for([
  ["an installer, beside a controller", [owning("kubectl", "Apply", "a"), owning("issuer", "Apply", "b")], { a: "1" }],
  ["an installer, beside a patch", [owning("Terraform", "Apply", "b"), owning("HashiCorp", "Update", "a")], { a: "1" }],
  ["the only manager", [owning("pipeline", "Apply", "a")], { a: "1" }],
  ["none of two strangers", [owning("pipeline", "Apply", "a"), owning("issuer", "Update", "b")], undefined],
  ["nobody, where nothing was recorded", [], undefined],
])("the content is that of %s", ([, managedFields, data]) => {
  const identity = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } };
  const live = { ...identity, metadata: { name: "a", uid: "1", managedFields }, data: { a: "1", b: "2" } };
  expect(contentOfLive(live)).toEqual({ ...identity, data });
});

test("a default is left out of a list that is owned whole, unless it was applied by name", () => {
  const fieldsV1 = { "f:spec": { "f:replicas": {}, "f:volumeClaimTemplates": {} } };
  const claim = { metadata: { name: "data" }, spec: { accessModes: ["ReadWriteOnce"] } };
  const filled = { ...claim, kind: "PersistentVolumeClaim", spec: { ...claim.spec, volumeMode: "Filesystem" } };
  const specOf = (operation) =>
    contentOfLive({
      apiVersion: "apps/v1",
      kind: "StatefulSet",
      metadata: { name: "a", managedFields: [{ manager: "kubectl", operation, fieldsV1 }] },
      spec: { replicas: 1, revisionHistoryLimit: 3, volumeClaimTemplates: [filled] },
    }).spec;
  expect(specOf("Apply")).toEqual({ replicas: 1, volumeClaimTemplates: [claim] });
  expect(specOf("Update")).toEqual({ volumeClaimTemplates: [claim] });
});
