import { rm } from "node:fs/promises";
import { test } from "vitest";
import { configMap, object, service } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const PART_OF = "applyset.kubernetes.io/part-of";

test("an app is an ApplySet whose members others may take only with take_ownership", async ({ expect }) => {
  const { configure, resource, terraform, kubectl } = await createWorkspace();
  const shop = await resource("shop", [configMap("a"), service("web")], 'app = "shop"');
  await configure(shop);
  await terraform.apply();
  const parent = (await kubectl.get("configmap/k8s-app-shop")).metadata;
  expect(parent.annotations["applyset.kubernetes.io/contains-group-kinds"]).toBe("ConfigMap,Service");
  const id = parent.labels["applyset.kubernetes.io/id"];
  expect(await kubectl.names("configmaps,services", "-l", `${PART_OF}=${id}`)).toEqual(["configmap/a", "service/web"]);
  // As the endpoints controller would.
  await kubectl.create(object("v1", "Endpoints", "web", {}, { labels: { [PART_OF]: id } }));
  expect(await terraform.emptyPlan()).not.toContain("Warning");

  await configure(shop + (await resource("rival", [configMap("a")])));
  expect(await terraform.failedPlan()).toMatch(/belongs to another application.*take_ownership/);
  await configure(shop + (await resource("rival", [configMap("a")], "take_ownership = true")));
  await terraform.apply();
  expect((await kubectl.get("configmap/a")).metadata.labels?.[PART_OF]).toBeUndefined();
  expect(await terraform.emptyPlan()).toContain("has another owner");

  await terraform.destroy("-target=k8s_manifest.shop");
  expect(await kubectl.names("configmaps,services")).toEqual(["configmap/a"]);
});

test("an app whose state was lost is reported, and comes back whole by import", async ({ expect }) => {
  const { declare, terraform, kubectl, dir, namespace } = await createWorkspace();
  const clusterRole = object("rbac.authorization.k8s.io/v1", "ClusterRole", namespace);
  const objects = [configMap("a"), service("web"), clusterRole];
  await declare(objects, 'app = "shop"');
  await terraform.apply();
  const { inventory } = await terraform.attributes();

  await rm(`${dir}/terraform.tfstate`);
  await declare([configMap("a")], 'app = "shop"');
  await terraform.apply();
  expect(await terraform.emptyPlan()).toMatch(/Service\/\w+\/web is a member of the application shop, but not in/);

  await rm(`${dir}/terraform.tfstate`);
  await declare(objects, 'app = "shop"');
  await terraform.run(["import", "k8s_manifest.test", `app:${namespace}/shop`]);
  expect((await terraform.attributes()).inventory).toEqual(expect.arrayContaining(inventory));
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.names("configmaps,services")).toEqual([]);
  expect(await kubectl.uid(`clusterrole/${namespace}`)).toBeUndefined();
});
