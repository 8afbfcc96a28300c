import { test } from "vitest";
import { configMap, object, secret, service, widget, widgetDefinition } from "../support/objects.ts";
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

test("optional objects, lists and the cluster itself, with a kind that the same apply adds", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace, cluster } = await createWorkspace();
  const group = `${namespace}.example.com`;
  const labels = { seen: namespace };
  await kubectl.apply(
    secret("b", { password: "listed-value" }, { labels }),
    secret("unlabelled", {}),
    configMap("here"),
  );
  await kubectl("create", "namespace", `${namespace}-2`);
  await kubectl("-n", `${namespace}-2`, "create", "secret", "generic", "a");
  await kubectl("-n", `${namespace}-2`, "label", "secret/a", `seen=${namespace}`);
  const list = (label, apiVersion, kind, more) => `data "k8s_objects" "${label}" {
    api_version = "${apiVersion}"\nkind = "${kind}"\n${more}\n}
    output "${label}" { value = data.k8s_objects.${label}.objects }`;
  const after = "depends_on = [k8s_manifest.test]";
  await declare(
    [widgetDefinition(group), widget(group, "one")],
    "",
    `${source("data", "here", "ConfigMap", "here", "optional = true")}
    ${source("data", "absent", "ConfigMap", "absent", 'optional = true\nwait_for = "create"')}
    ${source("data", "no_kind", "Unheard", "a", "optional = true")}
    output "found" { value = [for one in [data.k8s_object.here, data.k8s_object.absent, data.k8s_object.no_kind] : one.object != null] }
    ${list("secrets", "v1", "Secret", `all_namespaces = true\nlabel_selector = "seen in (${namespace}, other)"`)}
    ${list("named", "v1", "Secret", 'field_selector = "metadata.name!=b"')}
    ${list("none", "v1", "Service", `namespace = "${namespace}-2"`)}
    ${list("widgets", `${group}/v1`, "Widget", after)}
    data "k8s_cluster" "this" { ${after} }
    output "cluster" { value = data.k8s_cluster.this }`,
  );
  await terraform.apply();
  const outputs = await terraform.outputs();
  const names = (label) => outputs[label].map(({ metadata }) => metadata.name);
  expect(outputs.found).toEqual([true, false, false]);
  expect(["secrets", "named", "none", "widgets"].map(names)).toEqual([["b", "a"], ["unlabelled"], [], ["one"]]);
  expect(JSON.stringify(await terraform.state())).not.toMatch(/listed-value|bGlzdGVk|managedFields/);
  const { gitVersion } = JSON.parse(await kubectl("get", "--raw", "/version"));
  expect(outputs.cluster).toMatchObject({ host: cluster.server, version: gitVersion });
  expect(outputs.cluster.api_versions).toEqual(
    expect.arrayContaining(["v1", "v1/Pod", "apps/v1", "apps/v1/Deployment", "apps/v1/Scale", `${group}/v1/Widget`]),
  );

  await declare([], "", `${list("a", "v1", "Unheard", "")}\n${list("b", "v1", "Secret", 'label_selector = "a in"')}`);
  const output = await terraform.failedPlan("-target=data.k8s_objects.a", "-target=data.k8s_objects.b");
  expect(output).toMatch(/Error: Unheard: list failed.*The cluster has no kind Unheard in v1/);
  expect(output).toMatch(/Error: Secret: list failed.*unable to parse requirement/);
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
