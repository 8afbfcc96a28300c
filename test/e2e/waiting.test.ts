import { test } from "vitest";
import { claim, configMap, deployment, object, secret, service, widget, widgetDefinition } from "../support/objects.ts";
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

test("a custom resource waits for its operator, and the log says for what", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace({ env: { TF_LOG_PROVIDER: "info" } });
  const [group, silentGroup] = [`${namespace}.example.com`, `silent.${namespace}.example.com`];
  const definition = widgetDefinition(group);
  const jsonPath = '.status.conditions[?(@.type=="Ready")].status';
  definition.spec.versions[0].additionalPrinterColumns = [{ name: "Ready", type: "string", jsonPath }];
  await kubectl.create(definition, widgetDefinition(silentGroup));
  await kubectl("wait", "--for=condition=Established", `crd/widgets.${group}`, `crd/widgets.${silentGroup}`);
  const answer = (name, status, message) =>
    kubectl.setStatus(`widgets.${group}/${name}`, { conditions: [{ type: "Ready", status, message }] });
  const objects = [
    widget(group, "answered"),
    widget(group, "ignored"),
    widget(silentGroup, "plain"),
    secret("s", { key: "hunter2-hunter2" }),
  ];
  await declare(objects, 'wait = true\ntimeouts { create = "10s" }');
  const applied = terraform.failedApply();
  await until(() => kubectl.get(`widgets.${group}/answered`));
  await answer("answered", "False", "the key hunter2-hunter2 is refused");
  const output = await applied;
  expect(output).toMatch(/answered: Ready is False \(the key \(sensitive\) is refused\)/);
  expect(output).toMatch(/ignored: no operator has answered.*wait_for/);
  expect(output).not.toMatch(/plain[:,] |hunter2/);
  const progress = output.match(/waiting until ready: \S+answered \(Ready is False[^[]*ignored \(no operator/g);
  expect(progress).toHaveLength(1);

  await answer("answered", "True");
  await declare(objects, `wait = true\nwait_for = { "widget/ignored" = "none" }`);
  await terraform.apply();
});

test("a warning that has passed does not count towards fail_after, and one that lasts does", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  /** Plays the kubelet of a pod that stays in ContainerCreating. */
  const report = async (name, ...events) => {
    const involvedObject = { kind: "Pod", namespace, name, uid: await until(() => kubectl.uid(`pod/${name}`)) };
    const eventOf = ([type, reason, count], second) => {
      const lastTimestamp = `2030-01-01T00:00:0${second}Z`;
      return object("v1", "Event", `${name}-${second}`, { involvedObject, type, reason, count, lastTimestamp });
    };
    await kubectl.create(...events.map(eventOf));
  };
  const pod = (name) => object("v1", "Pod", name, { spec: { containers: [{ name: "main", image: "web:creating" }] } });
  await declare([pod("pulling"), pod("unmounted")], 'wait = true\nfail_after = "3s"');
  const applied = terraform.failedApply();
  await report("pulling", ["Warning", "FailedMount", 2], ["Normal", "Pulling", 1]);
  await report("unmounted", ["Warning", "FailedMount", 4]);
  expect(await applied).toMatch(/Error: Pod\/\w+\/unmounted failed.*failing for 3s/);
});
