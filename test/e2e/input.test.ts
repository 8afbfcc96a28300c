import { test } from "vitest";
import { configMap, deployment, job, role } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

test("bad input gets one diagnostic with the document, the line and the cause", async ({ expect }) => {
  const { declare, terraform, namespace } = await createWorkspace();
  for (const [objects, message] of [
    [[configMap("a"), "kind: ConfigMap\ndata:\n  a: 1\n b: 2"], /Document 2, line 6: invalid YAML/],
    [[configMap("a"), configMap("a", {}, { namespace })], /Document 2, line 3: ConfigMap\/\w+\/a is declared twice/],
    [[{ ...configMap("a"), kind: "ConfigMapp" }], /no kind ConfigMapp in v1/],
    [
      [deployment("web", { env: [{ name: "PORT", value: 80 }] })],
      /Deployment\/\w+\/web.*number.*env.value of type string/,
    ],
  ]) {
    await declare(objects);
    const output = await terraform.failedPlan();
    expect(output).toMatch(message);
    expect(output.match(/Error: /g)).toHaveLength(1);
  }
});

test("names stay text, and __proto__ is only a key", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await kubectl.create(role("bystander"), role("x"));
  const names = ["--all", "a b;c", "exec-x", "x?watch=1", "é#$(id)"];
  const data = JSON.parse('{"__proto__": "1", "constructor": "e\\u0301"}');
  const odd = JSON.stringify(configMap("odd", data)).replace("e\u0301", "e\\u0301");
  const roles = async () => (await kubectl.get("roles")).items.map(({ metadata }) => metadata.name);
  await declare([...names.map((name) => role(name)), odd]);
  await terraform.apply();
  expect(await roles()).toEqual([...names, "bystander", "x"].sort());
  expect(JSON.stringify((await kubectl.get("configmap/odd")).data)).toBe(JSON.stringify(data));
  await kubectl.apply(...names.map((name) => role(name, [])));
  const plan = await terraform.apply();
  for (const name of names) expect(plan).toContain(`role.rbac.authorization.k8s.io/${name}`);
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await roles()).toEqual(["bystander", "x"]);
});

test("the output of kubectl get -o yaml applies as the clean file would", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await kubectl.apply(deployment("web"), job("migrate"), configMap("a"));
  const exported = await kubectl("get", "deployments,jobs,configmaps", "-o", "yaml", "--show-managed-fields");
  await kubectl("delete", "deployments,jobs,configmaps", "--all");
  await declare([exported]);
  expect(await terraform.apply()).not.toMatch(/resourceVersion|managedFields|last-applied|controller-uid/);
  expect(await kubectl.names("deployments,jobs,configmaps")).toHaveLength(3);
  await terraform.emptyPlan();
});
