import { join } from "node:path";
import { test } from "vitest";
import { createExample } from "../support/examples.ts";
import { startRegistry } from "../support/registry.ts";
import { createWorkspace } from "../support/workspace.ts";

/** Each example declares a ConfigMap and a Service called web. */
async function expectLifecycle(expect, { terraform, kubectl }, greeting) {
  await terraform.apply();
  expect((await kubectl.get("configmap/web")).data).toEqual({ greeting });
  expect((await kubectl.get("service/web")).spec.ports[0].port).toBe(8080);
  await terraform.emptyPlan();
  const outputs = await terraform.outputs();
  await terraform.destroy();
  expect(await kubectl.names("configmap,service")).toEqual([]);
  return outputs;
}

test.for([
  ["helm", "Hello from Helm"],
  ["jsonnet", "Hello from Jsonnet"],
  ["cue", "Hello from CUE"],
  ["script", "Hello from a script"],
])("the %s example applies, plans nothing and is destroyed", async ([name, greeting], { expect }) => {
  await expectLifecycle(expect, await createExample(name), greeting);
});

test("the oci example runs the script that its artifact carries", async ({ expect, onTestFinished }) => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const example = await createExample("oci");
  const digest = await registry.push("web:1.0.0", join(example.dir, "artifact"), "render.mjs", "defaults.json");
  await example.write("terraform.tfvars", `artifact = "oci://${registry.host}/web:1.0.0"`);
  expect(await expectLifecycle(expect, example, "Hello from an artifact")).toEqual({ digest });
});

test("rendering needs no kubeconfig, and takes values of every type, known or not", async ({ expect }) => {
  const { terraform, configure, write } = await createWorkspace({ env: { KUBECONFIG: "/no/such/file" } });
  await write("app/kustomization.yaml", "configMapGenerator: [{ name: made, literals: [a=b] }]");
  await configure(`
    resource "terraform_data" "later" { input = "late" }
    data "k8s_render" "built" { source = "app" }
    data "k8s_render" "echoed" {
      command = ["cat"]
      values = {
        apiVersion = "v1", kind = "Thing", metadata = { name = terraform_data.later.output }
        spec = { set = toset(["a"]), map = tomap({ a = 0.1 }), tuple = [true, null], secret = sensitive("0644") }
      }
    }
    output "built" { value = nonsensitive(yamldecode(data.k8s_render.built.content).data) }
    output "echoed" { value = nonsensitive(yamldecode(data.k8s_render.echoed.content)) }`);
  await terraform.apply();
  expect(await terraform.outputs()).toMatchObject({
    built: { a: "b" },
    echoed: { metadata: { name: "late" }, spec: { set: ["a"], map: { a: 0.1 }, tuple: [true, null], secret: "0644" } },
  });
});

test("a failing command fails the plan with its standard error", async ({ expect }) => {
  const { terraform, configure } = await createWorkspace();
  await configure(`data "k8s_render" "test" { command = ["helm", "template", "./absent"] }`);
  expect(await terraform.failedPlan()).toMatch(/The command helm failed \(exit code 1\).*path "\.\/absent" not found/);
});
