// kubectl makes every write, diff and delete. The provider itself sends only GETs.
import { test } from "vitest";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, secret } from "../support/objects.ts";
import { startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const WORK = ["apply", "create", "delete", "diff", "patch"];

test("apply creates and repairs, diff decides on drift without a diff program, and delete destroys", async ({
  expect,
}) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const shim = await createShim(workspace, "PATH=/nowhere");
  const workOf = async (command) => {
    await shim.reset();
    await command();
    return (await shim.calls()).map((call) => call.split(" ")[0]).filter((verb) => WORK.includes(verb));
  };
  await declare([configMap("a")], "", shim.providerBlock);
  expect(await workOf(terraform.apply)).toEqual(["diff", "diff", "apply"]);
  await workOf(terraform.emptyPlan);
  expect(await shim.calls()).toEqual([expect.stringMatching(/^proxy /)]);

  await kubectl.patch("configmap/a", { data: { key: "edited" } });
  expect(await workOf(() => terraform.changedPlan("-refresh-only"))).toEqual(["diff"]);
  // The plan takes the refresh's diff for its dry run.
  expect(await workOf(terraform.apply)).toEqual(["diff", "diff", "apply"]);
  expect((await kubectl.get("configmap/a")).data).toEqual({ key: "value" });
  expect(await workOf(terraform.destroy)).toEqual(["delete"]);
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("objects that already are as the new content says pass their dry run", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const names = ["a", "b", "c"];
  const objects = (key) => names.map((name) => configMap(name, { key }));
  await declare(objects("old"));
  await terraform.apply();
  for (const name of names) await kubectl.patch(`configmap/${name}`, { data: { key: "new" } });
  await declare(objects("new"));
  expect(await terraform.changedPlan("-refresh=false")).not.toContain("Warning");
  await terraform.apply();
  await terraform.emptyPlan();
});

test("every request that is not a GET comes from a kubectl process", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl, namespace, write } = workspace;
  const gateway = await startGateway(context, workspace);
  const shim = await createShim(workspace);
  await kubectl.create(configMap("adopted"), configMap("patched"));
  await write("chart/Chart.yaml", "apiVersion: v2\nname: small\nversion: 1.0.0\n");
  const hook = configMap("hook", {}, { annotations: { "helm.sh/hook": "pre-install,pre-upgrade" } });
  await write("chart/templates/hook.yaml", JSON.stringify(hook));
  await write("chart/templates/own.yaml", JSON.stringify(configMap("charted")));
  for (const key of ["1", "2"]) {
    await configure(`${shim.providerBlock}
      ${await resource("a", [configMap("adopted", { key }), secret("s", { key }), deployment("web")], 'app = "shop"')}
      ${await resource("b", [configMap("b", { key })], "server_side = true")}
      resource "k8s_chart" "c" {
        name      = "c"
        namespace = "${namespace}"
        chart     = "./chart"
        values    = ["key: ${key}"]
      }
      resource "k8s_patch" "p" {
        content = ${JSON.stringify(JSON.stringify(configMap("patched", { key })))}
      }`);
    await terraform.apply();
  }
  await terraform.destroy();

  // kubectl names its command in each request, and gives each of its processes an id.
  const changes = gateway.requests.filter(({ method }) => method !== "GET").map(({ headers }) => headers);
  const commands = new Set(changes.map((headers) => headers["kubectl-command"]));
  expect(commands).toEqual(new Set(WORK.map((verb) => `kubectl ${verb}`)));
  const started = (await shim.calls()).filter((call) => WORK.includes(call.split(" ")[0]));
  expect(new Set(changes.map((headers) => headers["kubectl-session"])).size).toBe(started.length);
});

test("a write that the server holds keeps no other object of its process waiting", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  let writes = 0;
  gateway.fault = async ({ isWrite }) => {
    if (isWrite && ++writes === 2) await until(async () => (await kubectl.names("configmaps")).length === 4);
  };
  // A create writes its first object alone, and once more at the end.
  await declare(["first", "a", "b", "c", "d"].map((name) => configMap(name)));
  await terraform.apply();
  context.expect([writes, (await kubectl.names("configmaps")).length]).toEqual([6, 5]);
});
