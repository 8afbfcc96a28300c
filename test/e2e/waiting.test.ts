import { test } from "vitest";
import { claim, configMap, deployment, object, service } from "../support/objects.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

test("by default an apply waits for a rollout, but not for Services and claims", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const objects = (image, spec = {}) => [
    deployment("web", { image }, spec),
    service("web", { type: "LoadBalancer" }),
    claim("data"),
  ];
  await declare(objects("web:held"), "wait = null");
  const applied = terraform.apply();
  await kubectl.release("app=web", "web:1");
  await applied;
  expect((await kubectl.get("deployment/web")).status.availableReplicas).toBe(1);

  await declare(objects("web:2-held", { progressDeadlineSeconds: 1 }), "wait = null");
  expect(await terraform.failedApply()).toMatch(/Deployment\/\w+\/web failed.*ProgressDeadlineExceeded/);
  // The Deployment still reports that deadline when it has gone back to the ReplicaSet before.
  await declare(objects("web:held"), "wait = null");
  await terraform.apply();
});

test("wait_for replaces the default, and holds with wait = false", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const objects = [deployment("web", { image: "web:held" }), service("web", { type: "LoadBalancer" })];
  await declare(objects, 'wait_for = { "service/typo" = "condition=Ready" }');
  expect(await terraform.failedPlan()).toContain('wait_for: "service/typo" matches no object');

  const address = '"service/web" = "jsonpath={.status.loadBalancer.ingress}"';
  await declare(objects, `wait_for = { ${address} }\ntimeouts { create = "8s" }`);
  expect(await terraform.failedApply()).toContain(".status.loadBalancer.ingress is not set");
  await kubectl.setStatus("service/web", { loadBalancer: { ingress: [{ ip: "127.0.0.9" }] } });
  await declare(objects, `wait = true\nwait_for = { ${address}, deployment = "none" }`);
  await terraform.apply();
  await terraform.emptyPlan();
});

test("a timeout names the object, the reason and its warning events; on delete, its finalizers", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const held = configMap("held", undefined, { finalizers: ["example.com/hold"] });
  await declare([deployment("web"), held]);
  await terraform.apply();
  await kubectl("create", "quota", "full", "--hard=pods=0");
  await until(async () => (await kubectl.get("quota/full")).status.hard);
  const involvedObject = { kind: "Deployment", namespace, name: "web", uid: await kubectl.uid("deployment/web") };
  await kubectl.create(
    object("v1", "Event", "e", { involvedObject, type: "Warning", reason: "FailedCreate", message: "quota is full" }),
  );
  await declare(
    [deployment("web", { image: "web:2" }), held],
    'wait = true\ntimeouts {\nupdate = "6s"\ndelete = "8s"\n}',
  );
  const output = await terraform.failedApply();
  expect(output).toMatch(/Pods cannot be created: pods "web-\S+" is forbidden: exceeded quota: full/);
  expect(output).toMatch(
    /Deployment\/\w+\/web is not ready: waiting timed out after 6s.*0 of 1 replicas are updated Warning FailedCreate: quota is full/,
  );
  expect(await terraform.failedDestroy()).toMatch(/ConfigMap\/\w+\/held is not gone.*finalizers example.com\/hold/);
  expect((await terraform.attributes()).inventory.map(({ name }) => name)).toEqual(["held"]);
});
