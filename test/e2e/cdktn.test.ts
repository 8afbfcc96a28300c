import { rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { createExample } from "../support/examples.ts";
import { createTerraform } from "../support/terraform.ts";
import { typeErrors } from "../support/typed.ts";

const STACK = `import { createRequire } from "node:module";
import { App, Fn, TerraformStack, TerraformVariable } from "cdktn";
import { DataK8sObject, K8sProvider, Manifest, Patch, toContent } from "terraform-provider-k8s/cdktn";

const app = new App();
const stack = new TerraformStack(app, "test");
const cluster = "euWest-1";
new K8sProvider(stack, "k8s", { clusters: { [cluster]: { configPath: process.env.KUBECONFIG } } });
const greeting = new TerraformVariable(stack, "greeting", { type: "string" });
const configMap = (name: string, data: object) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data });

const content = toContent(configMap("ours", { greeting: greeting.stringValue, cacheDir: "\${HOME}/.cache" }));
const ours = new Manifest(stack, "ours", { cluster, content });
const name = ours.inventory.get(0).name;
const live = new DataK8sObject(stack, "live", { cluster, apiVersion: "v1", kind: "ConfigMap", name });
const copy = Fn.lookupNested(live.object.lookup("data"), ["greeting"]);
new Patch(stack, "theirs", { cluster, content: toContent(configMap("theirs", { copy })) });
app.synth();

console.log(Object.keys(createRequire(import.meta.url).cache).join("\\n"));`;

test("a CDK Terrain stack is type-checked, synthesised, applied and destroyed, without cdktf", async ({ expect }) => {
  const { dir, env, kubectl, write, tsx } = await createExample("cdktf");
  await rm(join(dir, "node_modules/cdktf"));
  await symlink(join(ROOT, "node_modules/cdktn"), join(dir, "node_modules/cdktn"));
  await kubectl("create", "configmap", "theirs", "--from-literal=key=value");
  await write("main.ts", STACK);
  // A class with private members fits only the library that declares it.
  await write("mistake.ts", `${STACK}\nconst resource: import("cdktn").TerraformResource = ours;\nours.contents;`);
  expect(typeErrors(dir, ["main.ts", "mistake.ts"], ["node"])).toEqual([
    expect.stringMatching(/^mistake\.ts: .*'contents' does not exist/),
  ]);

  const { stdout: loaded } = await tsx("main.ts");
  expect(loaded).toContain("node_modules/cdktn/");
  expect(loaded).not.toContain("node_modules/cdktf/");

  const greeting = 'Say "hello"\nto ${USER}';
  const terraform = createTerraform(join(dir, "cdktf.out/stacks/test"), { ...env, TF_VAR_greeting: greeting });
  await terraform.apply();
  expect((await kubectl.get("configmap/ours")).data).toEqual({ greeting, cacheDir: "${HOME}/.cache" });
  expect((await kubectl.get("configmap/theirs")).data).toEqual({ key: "value", copy: greeting });
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.get("configmap/ours")).toBeUndefined();
});
