import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "vitest";
import { providerSchemaJson } from "../../schema/cdktf/provider-schema.ts";
import { DEFAULT_SOURCE } from "../../schema/index.ts";
import { createExample } from "../support/examples.ts";
import { createTerraform } from "../support/terraform.ts";
import { typeErrors } from "../support/typed.ts";
import { createWorkspace } from "../support/workspace.ts";

async function synthesise({ dir, env, tsx }, stack, variables = {}) {
  await tsx("main.ts");
  return createTerraform(join(dir, "cdktf.out/stacks", stack), { ...env, ...variables });
}

test("the bindings are made from the schema that the built provider reports", async ({ expect }) => {
  const { terraform, configure } = await createWorkspace();
  await configure("");
  const { stdout } = await terraform.run(["providers", "schema", "-json"]);
  const { provider, resource_schemas, data_source_schemas } = JSON.parse(stdout).provider_schemas[DEFAULT_SOURCE];
  expect(providerSchemaJson()).toEqual({ provider, resource_schemas, data_source_schemas });
});

test("the cdktf example is type-checked, synthesised, applied and destroyed", async ({ expect }) => {
  const example = await createExample("cdktf");
  const { dir, kubectl, write } = example;
  await example.types("crd.yaml");
  const source = await readFile(join(dir, "main.ts"), "utf8");
  await write("field.ts", source.replace("targetPath", "targetPth"));
  await write("argument.ts", source.replace("content: crd", "contents: crd"));
  expect(typeErrors(dir, ["main.ts", "field.ts", "argument.ts"], ["node"])).toEqual([
    expect.stringMatching(/^argument\.ts: .*'contents' does not exist/),
    expect.stringMatching(/^field\.ts: .*'targetPth' does not exist/),
  ]);

  const terraform = await synthesise(example, "backups");
  await terraform.apply();
  const { id } = JSON.parse((await terraform.run(["state", "pull"])).stdout).resources.find(
    ({ name }) => name === "definitions",
  ).instances[0].attributes;
  expect(await kubectl.get("backups.cdktf.example.com/nightly")).toMatchObject({
    metadata: { annotations: { definedBy: id } },
    spec: { schedule: "daily", keepLast: 7, targetPath: "${HOME}/backups" },
  });
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.get("crd/backups.cdktf.example.com")).toBeUndefined();
});

test("the cdk8s example carries tokens through a chart", async ({ expect }) => {
  const example = await createExample("cdk8s");
  const { kubectl } = example;
  const greeting = 'Say "hello"\nto ${USER} and %{x} \\';
  const terraform = await synthesise(example, "web", { TF_VAR_greeting: greeting });
  await terraform.apply();
  expect(await kubectl.get("configmap/web")).toMatchObject({
    metadata: { labels: { app: "web" } },
    data: { greeting },
  });
  expect((await kubectl.get("service/web")).spec.ports[0].port).toBe(8080);
  await terraform.destroy();
  expect(await kubectl.names("configmap,service")).toEqual([]);
});

test("a stack patches and reads a named cluster", async ({ expect }) => {
  const { dir, env, kubectl, kubeconfig, cluster, write, tsx } = await createExample("cdktf");
  await kubectl("create", "configmap", "theirs", "--from-literal=key=value");
  await write(
    "main.ts",
    `import { App, Fn, TerraformStack } from "cdktf";
    import { DataK8sCluster, DataK8sObjects, K8sProvider, Patch, toContent } from "terraform-provider-k8s/cdktf";
    const app = new App();
    const stack = new TerraformStack(app, "test");
    const cluster = "euWest-1";
    new K8sProvider(stack, "k8s", { clusters: { [cluster]: { configPath: "${kubeconfig}" } } });
    const { host } = new DataK8sCluster(stack, "about", { cluster });
    const { objects } = new DataK8sObjects(stack, "all", { cluster, apiVersion: "v1", kind: "ConfigMap" });
    const data = { host, first: Fn.lookupNested(objects, ["0", "metadata", "name"]) };
    new Patch(stack, "patch", { cluster, content: toContent({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "theirs" }, data }) });
    app.synth();`,
  );
  expect(typeErrors(dir, ["main.ts"], ["node"])).toEqual([]);
  await (await synthesise({ dir, env, tsx }, "test")).apply();
  expect((await kubectl.get("configmap/theirs")).data).toEqual({ key: "value", host: cluster.server, first: "theirs" });
});

test("a CommonJS stack uses the data sources, and tokens from other resources", async ({ expect }) => {
  const { dir, env, kubectl, write, tsx } = await createExample("cdktf");
  await write(
    "main.cjs",
    `const { App, Fn, TerraformStack } = require("cdktf");
    const { DataK8sObject, DataK8sRender, K8sProvider, Manifest, toContent } = require("terraform-provider-k8s/cdktf");
    const app = new App();
    const stack = new TerraformStack(app, "test");
    new K8sProvider(stack, "k8s");
    const configMap = (name, data) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });
    const values = configMap("first", { camelCase: 'two "quoted"\\nlines' });
    const first = new Manifest(stack, "first", { content: new DataK8sRender(stack, "render", { command: ["cat"], values }).content });
    const live = new DataK8sObject(stack, "live", { apiVersion: "v1", kind: "ConfigMap", name: first.inventory.get(0).name });
    const text = Fn.lookupNested(live.object.lookup("data"), ["camelCase"]);
    const data = { copy: text, script: "echo \${HOME} %{x} " + text, count: String(Fn.lengthOf(first.inventory)) };
    new Manifest(stack, "second", { content: toContent(configMap("second", data)) });
    app.synth();`,
  );
  await tsx("main.cjs");
  await createTerraform(join(dir, "cdktf.out/stacks/test"), env).apply();
  expect((await kubectl.get("configmap/second")).data).toEqual({
    copy: 'two "quoted"\nlines',
    script: 'echo ${HOME} %{x} two "quoted"\nlines',
    count: "1",
  });
});
