import { test } from "vitest";
import { configMap, object, secret, service } from "../support/objects.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const source = (mode, label, kind, name, more = "") =>
  `${mode} "k8s_object" "${label}" {\napi_version = "v1"\nkind = "${kind}"\nname = "${name}"\n${more}\n}\n`;

test("an address and a generated Secret are usable in the same apply, and cause no later diff", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const after = "depends_on = [k8s_manifest.test]";
  await declare(
    [service("web", { type: "LoadBalancer" })],
    "",
    `
    ${source("data", "web", "Service", "web", `wait_for = "jsonpath={.status.loadBalancer.ingress[0].ip}"\n${after}`)}
    ${source("data", "generated", "Secret", "generated", `wait_for = "create"\n${after}`)}
    resource "k8s_manifest" "user" {
      content = provider::k8s::encode({
        apiVersion = "v1", kind = "Secret", metadata = { name = "user" }
        stringData = {
          address  = data.k8s_object.web.object.status.loadBalancer.ingress[0].ip
          password = data.k8s_object.generated.secret_data.password
        }
      })
    }
    output "generated" { value = data.k8s_object.generated.object }`,
  );
  const applied = terraform.apply();
  await until(() => kubectl.uid("service/web"));
  await kubectl.setStatus("service/web", { loadBalancer: { ingress: [{ ip: "127.0.0.9" }] } });
  await kubectl.apply(
    object("v1", "Secret", "generated", { data: { password: btoa("generated-value"), binary: "/w==" } }),
  );
  const output = await applied;
  expect(output).toContain("secret_data lacks binary");
  expect(output).not.toMatch(/generated-value|Z2VuZXJhdGVk|managedFields|last-applied/);
  expect((await kubectl.get("secret/user")).data).toEqual({
    address: btoa("127.0.0.9"),
    password: btoa("generated-value"),
  });
  await terraform.emptyPlan();
});

test("an ephemeral Secret feeds content_wo without reaching state", async ({ expect }) => {
  const { configure, terraform, kubectl } = await createWorkspace();
  await kubectl.create(secret("original", { password: "ephemeral-value" }));
  await configure(`${source("ephemeral", "original", "Secret", "original")}
    resource "k8s_manifest" "test" {
      content_wo = jsonencode({
        apiVersion = "v1", kind = "Secret", metadata = { name = "copy" }
        stringData = ephemeral.k8s_object.original.secret_data
      })
    }`);
  await terraform.apply();
  expect((await kubectl.get("secret/copy")).data).toEqual({ password: btoa("ephemeral-value") });
  expect(JSON.stringify(await terraform.state())).not.toContain("ephemeral-value");
});

test("a missing object is a clear error, at once or at the timeout", async ({ expect }) => {
  const { configure, terraform } = await createWorkspace();
  await configure(
    source("data", "a", "ConfigMap", "a") +
      source("data", "b", "ConfigMap", "b", 'wait_for = "create"\ntimeout = "3s"'),
  );
  const output = await terraform.failedPlan();
  expect(output).toMatch(/Error: ConfigMap\/\w+\/a was not found/);
  expect(output).toMatch(/Error: ConfigMap\/\w+\/b is not ready: waiting timed out after 3s/);
});

test.for(["terraform", "tofu"])(
  "%s: decode, encode and split keep kubectl's dialect and exact integers",
  async (program, { expect }) => {
    const { configure, terraform, write } = await createWorkspace({ program });
    const spec =
      "spec: {mode: 0644, flag: yes, big: 9007199254740993, half: .5, text: 'on', none: ~, list: [], __proto__: {a: 1}}";
    await write(
      "in.yaml",
      `apiVersion: a.io/v1\nkind: Widget\nmetadata: {name: w, namespace: ns}\n${spec}\n---\n${JSON.stringify(configMap("a"))}`,
    );
    await configure(`
    locals { objects = provider::k8s::decode(file("in.yaml")) }
    output "spec" { value = jsonencode(local.objects[0].spec) }
    output "same" { value = provider::k8s::decode(provider::k8s::encode(local.objects)) == local.objects }
    output "keys" { value = keys(provider::k8s::split(file("in.yaml"))) }
    output "fails" { value = !can(provider::k8s::decode("kind: Nameless")) }`);
    await terraform.apply();
    expect(await terraform.outputs()).toEqual({
      spec: '{"__proto__":{"a":1},"big":9007199254740993,"flag":true,"half":0.5,"list":[],"mode":420,"none":null,"text":"on"}',
      same: true,
      keys: ["configmap/a", "widget.a.io/ns/w"],
      fails: true,
    });
  },
);
