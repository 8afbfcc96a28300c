import { test } from "vitest";
import { claim, configMap, deployment, job, secret } from "../support/objects.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

/** Passes the plan, and fails the apply in the workloads' wave. */
const homeless = (namespace, container = {}) => deployment("web", container, {}, { namespace: `${namespace}-missing` });

test.for(["terraform", "tofu"])("%s: the retry of a failed create converges in place", async (program, { expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace({ program });
  await declare([claim("data"), configMap("dropped"), homeless(namespace)]);
  await terraform.failedApply();
  expect((await terraform.attributes()).inventory.map(({ name }) => name)).toEqual(["data", "dropped"]);
  const uid = await kubectl.uid("pvc/data");

  await declare([claim("data"), deployment("web")]);
  expect(await terraform.apply()).toContain("is tainted");
  expect(await kubectl.uid("pvc/data")).toBe(uid);
  expect(await kubectl.names("configmaps,deployments")).toEqual(["deployment.apps/web"]);
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.names("pvc,deployments")).toEqual([]);
});

test("with unknown content, the retry spares everything and names what it leaves behind", async ({ expect }) => {
  const { configure, terraform, kubectl, namespace } = await createWorkspace();
  const declare = (objects) =>
    configure(`
      resource "terraform_data" "text" { input = ${JSON.stringify(JSON.stringify(objects))} }
      resource "k8s_manifest" "test" { content = terraform_data.text.output }`);
  await declare([configMap("a"), configMap("dropped"), homeless(namespace)]);
  await terraform.failedApply();
  const uid = await kubectl.uid("configmap/a");
  await declare([configMap("a")]);
  expect(await terraform.apply()).toMatch(/ConfigMap\/\w+\/dropped is no longer tracked/);
  expect(await kubectl.uid("configmap/a")).toBe(uid);
  expect(await kubectl.uid("configmap/dropped")).toBeDefined();
});

test("a real destroy after a failed create deletes what was created", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  await declare([configMap("a"), homeless(namespace)]);
  await terraform.failedApply();
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("after a failed update the plan shows only what remains, and old secrets stay masked", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  await declare([secret("db", { password: "old-password" }), configMap("leaving", { copy: "old-password" })]);
  await terraform.apply();
  await declare([secret("db", { password: "new-password" }), homeless(namespace)]);
  await terraform.failedApply();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/leaving"]);
  await kubectl.patch("configmap/leaving", { data: { copy: "old-password!" } });

  await kubectl("create", "namespace", `${namespace}-missing`);
  const plan = await terraform.apply();
  expect(plan).toMatch(/"configmap\/leaving" = "delete".*"deployment.apps\/\S+\/web" = <<-EOT create/);
  expect(plan).not.toMatch(/"secret\/db"|-password/);
  expect(await kubectl.names("configmaps")).toEqual([]);
  await terraform.emptyPlan();
});

test("after a failed wait the plan shows what is not ready, and a failed Job runs again", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await declare([], "wait = true");
  await terraform.apply();
  const migrate = job("migrate", "migrate:held", { backoffLimit: 0 });
  await declare([migrate, deployment("web", { image: "web:held" }), configMap("a")], "wait = true");
  const failed = terraform.failedApply();
  const firstRun = await until(() => kubectl.uid("job/migrate"));
  await kubectl.releaseJob("migrate", "migrate:crash");
  expect(await failed).toMatch(/Job\/\w+\/migrate failed/);
  const web = await kubectl.uid("deployment/web");

  const retried = terraform.apply();
  await until(async () => ![firstRun, undefined].includes(await kubectl.uid("job/migrate")));
  await kubectl.releaseJob("migrate", "migrate:1");
  await kubectl.release("app=web", "web:1");
  const plan = await retried;
  expect(plan.match(/not ready when the last apply ended/g)).toHaveLength(2);
  expect(await kubectl.uid("deployment/web")).toBe(web);
  await terraform.emptyPlan();
});
