import { test } from "vitest";
import { TOOL_SET } from "../../scripts/tools.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, holdersIn, imageOf, object, secret, service } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const programs = TOOL_SET === "oldest" ? ["terraform"] : ["terraform", "tofu"];

test.for(programs)("%s creates, updates, prunes and destroys", async (program, { expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace({ program });
  await declare([deployment("web"), service("web"), configMap("old"), secret("db", { password: "first-password" })]);
  const created = await terraform.apply();
  expect(created).toContain('"deployment.apps/web" = <<-EOT create');
  expect(created).not.toContain("first-password");
  const { id, inventory } = await terraform.attributes();
  const web = await kubectl.get("deployment/web");
  expect(holdersIn(web)).toEqual([id]);
  expect(inventory[0]).toEqual({
    api_version: "apps/v1",
    kind: "Deployment",
    namespace,
    name: "web",
    uid: web.metadata.uid,
  });
  await terraform.emptyPlan();

  const untouched = (await kubectl.get("service/web")).metadata.resourceVersion;
  await declare([
    deployment("web", { image: "web:2" }),
    service("web"),
    configMap("new"),
    secret("db", { password: "second-password" }),
  ]);
  const updated = await terraform.apply();
  expect(updated).toMatch(/image: web:1 -> web:2/);
  expect(updated).toContain("password: changes to (sensitive, revision 2)");
  expect(imageOf(await kubectl.get("deployment/web"))).toBe("web:2");
  expect(await kubectl.uid("deployment/web")).toBe(web.metadata.uid);
  expect((await kubectl.get("service/web")).metadata.resourceVersion).toBe(untouched);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/new"]);
  await terraform.emptyPlan();

  await terraform.destroy();
  expect(await kubectl.names("deployments,services,configmaps,secrets")).toEqual([]);
});

test("form alone plans nothing, and an empty plan starts only the proxy", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform } = workspace;
  const shim = await createShim(workspace);
  await declare([configMap("a", { x: "1", z: "2" }), configMap("b")], "", shim.providerBlock);
  await terraform.apply();
  const yaml =
    "\uFEFF# note\r\nkind: ConfigMap\r\ndata: {z: '2', x: \"1\"}\r\napiVersion: v1\r\nmetadata:\r\n  name: a\r\n";
  await declare([{ apiVersion: "v1", kind: "List", items: [configMap("b")] }, yaml], "", shim.providerBlock);
  await shim.reset();
  await terraform.emptyPlan();
  expect((await shim.calls()).map((call) => call.split(" ")[0])).toEqual(["proxy"]);
});

test("a long file that starts with a byte order mark is created and updated", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  for (const text of ["a".repeat(300), "b".repeat(300)]) {
    await declare([`\uFEFF${JSON.stringify(configMap("a", { text }))}`]);
    await terraform.apply();
    expect((await kubectl.get("configmap/a")).data).toEqual({ text });
  }
  await terraform.emptyPlan();
});

test("identity is resolved: a new apiVersion or a spelled-out namespace keeps the uid", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const spec = { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } };
  const scaler = (version) => object(`autoscaling/${version}`, "HorizontalPodAutoscaler", "web", { spec });
  await declare([scaler("v1"), configMap("a")]);
  await terraform.apply();
  const uids = [await kubectl.uid("hpa/web"), await kubectl.uid("configmap/a")];
  await declare([scaler("v2"), configMap("a", undefined, { namespace })]);
  await terraform.apply();
  expect([await kubectl.uid("hpa/web"), await kubectl.uid("configmap/a")]).toEqual(uids);
  await terraform.emptyPlan();
});

test("objects follow `namespace`, but not a later change of the context's", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace, kubeconfig } = await createWorkspace();
  const other = `${namespace}-b`;
  await kubectl("create", "namespace", other);
  await declare([configMap("a")]);
  await terraform.apply();
  await kubectl("config", "set-context", "local", `--namespace=${other}`, `--kubeconfig=${kubeconfig}`);
  await declare([configMap("a", { key: "changed" })]);
  await terraform.apply();
  expect((await kubectl.get("configmap/a")).data).toEqual({ key: "changed" });

  await declare([configMap("a")], `namespace = "${other}"`);
  await terraform.apply();
  expect(await kubectl.names("configmaps")).toEqual([]);
  expect(await kubectl.names("configmaps", "-n", other)).toEqual(["configmap/a"]);
});

test("content may be unknown at plan time, or hold no documents", async ({ expect }) => {
  const { configure, terraform, kubectl } = await createWorkspace();
  const withContent = (text) =>
    configure(`
      resource "terraform_data" "text" { input = ${JSON.stringify(text)} }
      resource "k8s_manifest" "test" { content = terraform_data.text.output }`);
  await withContent(JSON.stringify([configMap("a")]));
  await terraform.apply();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
  await withContent("# nothing\n---\n");
  expect(await terraform.apply()).toContain("is unknown until apply");
  expect(await kubectl.names("configmaps")).toEqual([]);
  await terraform.emptyPlan();
});

test("a misspelt field or an invalid value fails the plan, on create and on update", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const misspelt = deployment("web", { imagePullPolcy: "Always" });
  await declare([misspelt, configMap("fine"), service("bad", { type: "Nonsense" })]);
  const refused = await terraform.failedPlan();
  expect(refused).toMatch(/Deployment\/\w+\/web: .*unknown field "spec.template.spec.containers\[0\].imagePullPolcy"/);
  expect(refused).toMatch(/Service\/\w+\/bad: .*Unsupported value: "Nonsense"/);
  expect(await kubectl.names("configmaps")).toEqual([]);

  await declare([deployment("web")]);
  await terraform.apply();
  await declare([misspelt]);
  expect(await terraform.failedPlan()).toMatch(/Deployment\/\w+\/web: .*unknown field .*imagePullPolcy/);
});
