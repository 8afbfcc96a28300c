import { join } from "node:path";
import { test } from "vitest";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, widget, widgetDefinition } from "../support/objects.ts";
import { isRunning } from "../support/processes.ts";
import { startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const namesIn = async (terraform) => (await terraform.attributes()).inventory.map(({ name }) => name);

test.for([401, 403, 404, 500, "hang"])(
  "a server that answers %s fails the refresh, and state stays whole",
  async (fault, context) => {
    const workspace = await createWorkspace();
    const { declare, terraform } = workspace;
    const gateway = await startGateway(context, workspace);
    await declare([configMap("a"), deployment("web")]);
    await terraform.apply();
    gateway.fault = () => fault;
    const output = await terraform.failedApply("-refresh-only");
    context.expect(output.match(/Error: /g)).toHaveLength(1);
    context.expect(await namesIn(terraform)).toEqual(["a", "web"]);
  },
);

test("429, 500, dropped connections and lost answers are retried, for reads and writes", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  const inject = () => {
    const faults = { true: [429, 500, "drop", "drop answer"], false: [429, 500, "drop"] };
    gateway.fault = ({ isWrite, url }) => (url.includes("/configmaps") ? faults[isWrite].shift() : undefined);
    return faults;
  };
  const faults = inject();
  await declare([configMap("a"), configMap("b")]);
  await terraform.apply();
  context.expect(faults).toEqual({ true: [], false: [] });
  context.expect(await namesIn(terraform)).toEqual(["a", "b"]);
  inject();
  await terraform.destroy();
  context.expect(await kubectl.names("configmaps")).toEqual([]);
});

test("an object whose write was never confirmed is still tracked", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  gateway.fault = ({ isWrite }) => {
    if (!isWrite) return undefined;
    gateway.fault = () => "drop";
    return "drop answer";
  };
  await declare([configMap("a")], 'timeouts { create = "8s" }');
  context.expect(await terraform.failedApply()).toContain("apply timed out after 8s");
  context.expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
  context.expect(await namesIn(terraform)).toEqual(["a"]);
  gateway.fault = () => undefined;
  await terraform.destroy();
  context.expect(await kubectl.names("configmaps")).toEqual([]);
});

test("a kubectl that hangs is killed at the timeout", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const shim = await createShim(workspace);
  const declareWith = (key) => declare([configMap("a", { key })], 'timeouts { update = "3s" }', shim.providerBlock);
  await declareWith("1");
  await terraform.apply();
  await createShim(workspace, '[ "$1" = apply ] && exec sleep 600');
  await declareWith("2");
  expect(await terraform.failedApply()).toMatch(/ConfigMap\/\w+\/a: apply timed out after 3s/);
  await until(async () => !(await shim.pids()).some(isRunning));
  expect(await namesIn(terraform)).toEqual(["a"]);
  await createShim(workspace);
  await terraform.apply();
  expect((await kubectl.get("configmap/a")).data).toEqual({ key: "2" });
});

test("a stale discovery cache neither loses nor blocks a custom resource", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, namespace, dir } = workspace;
  const group = `${namespace}.example.com`;
  workspace.env.KUBECACHEDIR = join(dir, "cache");
  // The cache learns that the kind is cluster-scoped. Then it stops being so.
  await kubectl.create(widgetDefinition(group, undefined, "Cluster"));
  await until(
    async () => !(await kubectl.run(["get", `widgets.${group}`, `--cache-dir=${dir}/cache`], { reject: false })).failed,
  );
  await kubectl("delete", `crd/widgets.${group}`);
  await kubectl.create(widgetDefinition(group));
  await declare([widget(group, "one")]);
  await terraform.apply();
  expect(await kubectl.names(`widgets.${group}`, `--cache-dir=${dir}/fresh`)).toHaveLength(1);
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.names(`widgets.${group}`, `--cache-dir=${dir}/fresh`)).toEqual([]);
});
