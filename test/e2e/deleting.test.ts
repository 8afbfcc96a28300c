import { test } from "vitest";
import {
  ADOPTED,
  claim,
  configMap,
  deployment,
  holdersIn,
  imageOf,
  job,
  namespaceObject,
  secret,
  widget,
  widgetDefinition,
} from "../support/objects.ts";
import { startGateway } from "../support/servers.ts";
import { createWorkspace } from "../support/workspace.ts";

test("an object that was there is adopted, and released on destroy with only the marks removed", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  await kubectl.create(configMap("there", { theirs: "1" }), configMap("stripped"));
  await declare([
    namespaceObject(namespace),
    configMap("there", { ours: "2" }),
    configMap("stripped"),
    configMap("ours"),
  ]);
  expect(await terraform.apply()).toContain("already exists and will be adopted");
  expect((await kubectl.get("configmap/there")).metadata.annotations[ADOPTED]).toBe("true");
  // Someone else's apply removes both marks.
  await kubectl.apply(configMap("stripped"));

  expect(await terraform.destroy()).toContain("will be released, not deleted");
  expect(await kubectl.names("configmaps")).toEqual(["configmap/stripped", "configmap/there"]);
  const { data, metadata } = await kubectl.get("configmap/there");
  expect(data).toEqual({ theirs: "1", ours: "2" });
  expect([holdersIn({ metadata }), metadata.annotations[ADOPTED]]).toEqual([[], undefined]);
  expect((await kubectl.get(`namespace/${namespace}`)).status.phase).toBe("Active");
});

test("keep and Helm's annotation spare an object, and the Namespace and CRD that it needs", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const [inner, group] = [`${namespace}-inner`, `${namespace}.example.com`];
  const helm = configMap("helm", undefined, { annotations: { "helm.sh/resource-policy": "keep" } });
  const objects = [namespaceObject(inner), widgetDefinition(group), widget(group, "one"), helm, configMap("plain")];
  await declare(objects, `namespace = "${inner}"\nkeep = ["Widget/one", "secret/typo"]`);
  expect(await terraform.apply()).toContain('keep: "secret/typo" matches no object');
  await terraform.destroy();
  expect(await kubectl.names(`configmaps,widgets.${group}`, "-n", inner)).toEqual([
    "configmap/helm",
    `widget.${group}/one`,
  ]);
  expect((await kubectl.get(`namespace/${inner}`)).status.phase).toBe("Active");
});

test("an update deletes stored data only with consent", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const inner = `${namespace}-inner`;
  const user = configMap("user", undefined, { namespace: inner });
  await declare([claim("a"), claim("b"), namespaceObject(inner), user]);
  await terraform.apply();
  await declare([user]);
  expect(await terraform.failedApply()).toContain(
    'allow_prune = ["persistentvolumeclaim/a", "persistentvolumeclaim/b"]',
  );
  expect(await kubectl.names("pvc")).toHaveLength(2);

  await declare([user], 'allow_prune = ["persistentvolumeclaim/a"]\nkeep = ["persistentvolumeclaim/b"]');
  expect(await terraform.apply()).toContain("will be deleted with its contents");
  expect(await kubectl.names("pvc")).toEqual(["persistentvolumeclaim/b"]);
  expect(await kubectl.names("configmaps", "-n", inner)).toEqual(["configmap/user"]);
});

test("an immutable change recreates a Job, and anything else only with allow_recreate", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const uids = () => Promise.all(["job/migrate", "deployment/web", "configmap/a"].map(kubectl.uid));
  await declare([job("migrate"), deployment("web"), configMap("a")]);
  await terraform.apply();
  const before = await uids();
  const selector = { matchLabels: { app: "other" } };
  const changed = [job("migrate", "migrate:2"), deployment("web", {}, { selector }), configMap("a")];
  await declare(changed);
  expect(await terraform.failedApply()).toContain('allow_recreate = ["deployment/web"]');
  // Its replacement would be refused, so it must not be deleted.
  await declare(
    [job("migrate"), deployment("web", {}, { selector, replicas: -1 }), configMap("a")],
    'allow_recreate = ["*"]',
  );
  expect(await terraform.failedApply()).toContain("must be greater than or equal to 0");
  expect(await uids()).toEqual(before);

  await declare(changed, 'allow_recreate = ["deployment/web"]');
  expect(await terraform.apply()).toContain("will be deleted and created again");
  expect((await uids()).map((uid, index) => uid === before[index])).toEqual([false, false, true]);
  expect(imageOf(await kubectl.get("job/migrate"))).toBe("migrate:2");
  await terraform.emptyPlan();
});

test("create_before_destroy keeps the objects, and -replace renews them", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await declare([configMap("a"), configMap("b")], "lifecycle { create_before_destroy = true }");
  await terraform.apply();
  const uid = await kubectl.uid("configmap/a");
  await declare([configMap("a")], "lifecycle { create_before_destroy = true }");
  await terraform.apply("-replace=k8s_manifest.test");
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
  expect(await kubectl.uid("configmap/a")).toBe(uid);

  await declare([configMap("a")]);
  await terraform.apply("-replace=k8s_manifest.test");
  expect([undefined, uid]).not.toContain(await kubectl.uid("configmap/a"));
});

test.for([
  ["side by side", ""],
  ["the taker first", "depends_on = [k8s_manifest.to]"],
])("an object moves between two resources in one apply, %s", async ([, order], { expect }) => {
  const { configure, resource, terraform, kubectl } = await createWorkspace();
  await configure((await resource("from", [configMap("moving")], order)) + (await resource("to", [])));
  await terraform.apply();
  const uid = await kubectl.uid("configmap/moving");
  await configure((await resource("from", [], order)) + (await resource("to", [configMap("moving")])));
  await terraform.apply();
  const { metadata } = await kubectl.get("configmap/moving");
  expect([metadata.uid, ...holdersIn({ metadata })]).toEqual([uid, (await terraform.attributes("to")).id]);
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("an object that someone recreated under the same name is not deleted", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await declare([configMap("a"), configMap("b")]);
  await terraform.apply();
  await kubectl("delete", "configmap/a");
  await kubectl.create(configMap("a"));
  expect(await terraform.apply()).toContain("was recreated outside Terraform");
  await kubectl("delete", "configmap/b");
  await kubectl.create(configMap("b"));
  await terraform.destroy("-refresh=false");
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a", "configmap/b"]);
});

test("a claim is deleted by its uid through a gateway that serves the cluster under a path", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  await startGateway(context, workspace, "/k8s/clusters/one");
  await declare([claim("data"), secret("s", { key: "first" })]);
  await terraform.apply();
  await declare([claim("data"), secret("s", { key: "second" })]);
  await terraform.apply();
  context.expect(atob((await kubectl.get("secret/s")).data.key)).toBe("second");
  await terraform.destroy();
  context.expect(await kubectl.names("secrets,pvc")).toEqual([]);
});
