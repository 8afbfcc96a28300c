import { test } from "vitest";
import { createExample } from "../support/examples.ts";
import { imageOf, object } from "../support/objects.ts";
import { until } from "../support/until.ts";

test("an operator with its custom resources", async ({ expect }) => {
  const { terraform, kubectl } = await createExample("operator");
  await terraform.apply("-var=wait=false");
  expect((await kubectl.get("backups.backups.example.com/nightly")).spec.schedule).toBe("0 3 * * *");
  await terraform.emptyPlan("-var=wait=false");
  await terraform.destroy("-var=wait=false");
  expect(await kubectl.names("deployments,roles,configmaps")).toEqual([]);
  expect(await kubectl.uid("crd/backups.backups.example.com")).toBeUndefined();
});

test("an application with an autoscaler and a migration Job", async ({ expect }) => {
  const { terraform, kubectl, namespace } = await createExample("autoscaled");
  const running = async (name, image) => {
    const live = await kubectl.get(name);
    return live && imageOf(live) === image ? live : undefined;
  };
  for (const [release, replicas] of [
    ["1.27-held", 1],
    ["1.28-held", 4],
  ]) {
    const applied = terraform.apply(`-var=namespace=${namespace}`, `-var=release=${release}`);
    await until(() => running("job/migrate", `nginx:${release}`));
    expect(await running("deployment/web", `nginx:${release}`)).toBeUndefined();
    await kubectl.releaseJob("migrate", "nginx");
    const { spec } = await until(() => running("deployment/web", `nginx:${release}`));
    expect(spec.replicas).toBe(replicas);
    await kubectl("set", "image", "deployment/web", "web=nginx");
    await applied;
    await kubectl("scale", "deployment/web", "--replicas=4");
  }
});

test("a release whose migration must succeed before its Deployment changes", async ({ expect }) => {
  const { terraform, kubectl, namespace } = await createExample("migration");
  const release = (tag) => [`-var=namespace=${namespace}`, `-var=release=${tag}`];
  await terraform.apply(...release("1.27"));
  const { generation } = (await kubectl.get("deployment/web")).metadata;
  expect(await terraform.failedApply(...release("1.28-crash"))).toMatch(
    /migrate failed.*Pod migrate-\S+: container migrate: Error with exit code 3.*migrate: cannot go on/,
  );
  expect((await kubectl.get("deployment/web")).metadata.generation).toBe(generation);
  await terraform.apply(...release("1.28"));
  expect(imageOf(await kubectl.get("deployment/web"))).toBe("nginx:1.28");
  await terraform.emptyPlan(...release("1.28"));
});

test("an OAM Application", async ({ expect }) => {
  const { terraform, kubectl } = await createExample("oam");
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const spec = {
    group: "core.oam.dev",
    scope: "Namespaced",
    names: { kind: "Application", plural: "applications" },
    versions: [{ name: "v1beta1", served: true, storage: true, schema: { openAPIV3Schema } }],
  };
  await kubectl.create(
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "applications.core.oam.dev", { spec }),
  );
  const applied = terraform.apply();
  const name = "applications.core.oam.dev/shop";
  await until(() => kubectl.patch(name, { status: { status: "running" } }).catch(() => false));
  await applied;
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.uid(name)).toBeUndefined();
});

test("an upstream file with overrides, whose address feeds another resource", async ({ expect }) => {
  const { terraform, kubectl } = await createExample("customised");
  await terraform.apply();
  expect((await kubectl.get("deployment/gateway")).status.readyReplicas).toBe(2);
  expect((await kubectl.get("serviceaccount/gateway")).metadata.annotations["example.com/role"]).toMatch(
    /^[\da-f-]{36}$/,
  );
  expect(await kubectl.names("configmaps")).toEqual([]);
  expect(await terraform.outputs()).toEqual({ record: (await kubectl.get("service/gateway")).spec.clusterIP });
  expect(await terraform.apply("-var=image=nginx:1.28")).toContain("0 added, 1 changed, 0 destroyed");
  expect(imageOf(await kubectl.get("deployment/gateway"))).toBe("nginx:1.28");
});
