import { test } from "vitest";
import {
  configMap,
  deployment,
  namespaceObject,
  object,
  role,
  service,
  widget,
  widgetDefinition,
} from "../support/objects.ts";
import { mayManage, restrictTo } from "../support/rights.ts";
import { startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const count = (output, text) => output.split(text).length - 1;
const idle = (name, metadata) => deployment(name, {}, { replicas: 0 }, metadata);

test("the server's warnings show once each, from a dry run and from a write", async ({ expect }) => {
  const { configure, resource, terraform, kubectl, namespace } = await createWorkspace();
  const labels = { "pod-security.kubernetes.io/warn": "restricted" };
  await kubectl("label", `namespace/${namespace}`, "pod-security.kubernetes.io/warn=restricted");
  const endpoints = object("v1", "Endpoints", "old");
  await configure((await resource("a", [idle("a"), idle("b"), endpoints])) + (await resource("b", [idle("c")])));
  const plan = await terraform.changedPlan();
  expect([count(plan, "would violate PodSecurity"), count(plan, "v1 Endpoints is deprecated")]).toEqual([1, 1]);

  // A namespace that does not exist yet fails the dry run, so only the write can hear it.
  const inner = `${namespace}-inner`;
  const others = (await resource("b", [configMap("b")])) + (await resource("c", [configMap("c")]));
  await configure(
    (await resource("a", [namespaceObject(inner, { labels }), idle("a", { namespace: inner })])) + others,
  );
  const output = await terraform.apply();
  expect(output).toContain(`The API server warns about Deployment/${inner}/a`);
  expect(count(output, "would violate PodSecurity")).toBe(1);
});

test("a denial is a warning, and credentials that may only read say once what they skip", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl, namespace } = workspace;
  const declare = async (key, ...more) =>
    configure(
      (await resource("a", [configMap("a", { key }), ...more])) + (await resource("b", [configMap("b", { key })])),
    );
  await declare("1");
  await terraform.apply();
  await kubectl("label", `namespace/${namespace}`, "pod-security.kubernetes.io/enforce=restricted");
  await declare("1", object("v1", "Pod", "bare", { spec: { containers: [{ name: "main", image: "web:1" }] } }));
  expect(await terraform.changedPlan()).toMatch(/Pod\/\w+\/bare did not pass the dry run.*violates PodSecurity/);

  await restrictTo(workspace, "reader", [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }]);
  for (const name of ["a", "b"]) await kubectl.patch(`configmap/${name}`, { data: { key: "edited" } });
  await declare("2");
  const plan = await terraform.changedPlan();
  expect([count(plan, "validation was skipped"), count(plan, "compared locally")]).toEqual([1, 1]);
});

test("Retry-After is honoured, and a 403 just after an outage is retried", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  const times = [];
  gateway.retryAfter = 3;
  gateway.fault = ({ url }) => (url.includes("/configmaps") && times.push(Date.now()) === 1 ? 429 : undefined);
  await declare([configMap("a")]);
  await terraform.changedPlan();
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(2900);

  gateway.retryAfter = undefined;
  let downAt;
  gateway.fault = ({ isWrite }) => {
    if (isWrite) downAt ??= Date.now();
    const sinceMs = Date.now() - downAt;
    return sinceMs < 1500 ? "drop" : sinceMs < 6000 ? 403 : undefined;
  };
  await terraform.apply();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
});

test("a namespace admin's binding waits for its role", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  await restrictTo(workspace, "admin", [
    mayManage("rbac.authorization.k8s.io", "rolebindings"),
    mayManage("", "pods", "configmaps"),
  ]);
  const binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", "late", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "late" },
  });
  await declare([binding, configMap("a")]);
  const applied = terraform.apply();
  await until(() => kubectl.uid("configmap/a"));
  await kubectl.create(role("late"));
  expect(await applied).not.toContain("Warning");
  expect(await kubectl.uid("rolebinding/late")).toBeDefined();
});

test("errors name every failure of a wave, the instances that hold a CRD, and the other application", async ({
  expect,
}) => {
  const { configure, resource, declare, terraform, kubectl, namespace } = await createWorkspace();
  const [inner, group] = [`${namespace}-inner`, `${namespace}.example.com`];
  // The namespace's absence hides both from the dry run.
  const within = (one) => ({ ...one, metadata: { ...one.metadata, namespace: inner } });
  await declare([
    namespaceObject(inner),
    within(service("bad", { type: "Nonsense" })),
    within(configMap("bad", { "no spaces": "1" })),
  ]);
  const output = await terraform.failedApply();
  expect([output.includes('Unsupported value: "Nonsense"'), output.includes("a valid config key")]).toEqual([
    true,
    true,
  ]);

  const shop = await resource(
    "test",
    [namespaceObject(inner), widgetDefinition(group), configMap("a")],
    'app = "shop"\ntimeouts { delete = "6s" }',
  );
  await configure(shop);
  await terraform.apply();
  await configure(shop + (await resource("rival", [configMap("a")])));
  expect(await terraform.failedPlan()).toMatch(
    new RegExp(`belongs to another application, shop.*in the namespace ${namespace}`),
  );

  await configure(shop);
  await kubectl.create(widget(group, "stuck", undefined, { finalizers: ["example.com/hold"] }));
  expect(await terraform.failedDestroy()).toContain(
    `Widget/${namespace}/stuck (held by the finalizers example.com/hold)`,
  );
  await kubectl.patch(`widgets.${group}/stuck`, { metadata: { finalizers: null } });
});
