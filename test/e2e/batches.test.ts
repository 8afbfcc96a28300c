import { test } from "vitest";
import { tool } from "../../scripts/tools.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { ADOPTED, configMap, OWNER } from "../support/objects.ts";
import { startGateway } from "../support/servers.ts";
import { createWorkspace, oneResourceEach } from "../support/workspace.ts";

const namesUpTo = (count) => Array.from({ length: count }, (_, index) => `c${String(index).padStart(2, "0")}`);

test("an object that appears just before its create is adopted, and survives destroy", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const shim = await createShim(workspace, `[ "$1" = create ] && ${tool("kubectl")} create configmap a >/dev/null`);
  await declare([configMap("a", { key: "ours" })], "", shim.providerBlock);
  await terraform.apply();
  expect(await kubectl.get("configmap/a")).toMatchObject({
    data: { key: "ours" },
    metadata: { annotations: { [ADOPTED]: "true" } },
  });
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
});

test.for([
  ["quick", ""],
  ["slow", 'case "$1" in create|delete) sleep 1;; esac'],
])("resources that follow each other share a kubectl that is %s to start", async ([, before], { expect }) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl } = workspace;
  const shim = await createShim(workspace, before);
  const starts = async (verb) => (await shim.calls()).filter((call) => call.startsWith(verb)).length;
  const names = namesUpTo(24);
  await oneResourceEach(workspace, names, "", shim.providerBlock);
  await terraform.apply("-parallelism=1");
  const { items } = await kubectl.get("configmaps");
  expect(items.map(({ metadata }) => metadata.name)).toEqual(names);
  for (const { metadata } of items) {
    expect((await terraform.attributes(metadata.name)).inventory).toMatchObject([{ uid: metadata.uid }]);
  }
  await terraform.destroy("-parallelism=1");
  expect(await kubectl.names("configmaps")).toEqual([]);
  // Two or three, and more if a busy machine makes one look silent.
  expect(Math.max(await starts("create"), await starts("delete"))).toBeLessThan(names.length / 2);
});

test("one resource's failure does not fail those in the same batch", async ({ expect }) => {
  const { configure, resource, terraform, kubectl } = await createWorkspace();
  const resources = await Promise.all([
    ...["a", "b", "c"].map((name) => resource(name, [configMap(name)])),
    resource("lost", [configMap("a", undefined, { namespace: "no-such-namespace" })]),
  ]);
  await configure(resources.join(""));
  const output = await terraform.failedApply();
  expect(output).toContain('namespaces "no-such-namespace" not found');
  expect(output.match(/Error: /g)).toHaveLength(1);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a", "configmap/b", "configmap/c"]);
  expect(await terraform.attributes("lost")).toBeUndefined();
});

test("faults in a shared kubectl lose no object", async (context) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  const inject = () => {
    const faults = [undefined, undefined, "drop answer", undefined, 500, undefined, "drop", undefined, 429];
    gateway.fault = ({ isWrite }) => (isWrite ? faults.shift() : undefined);
  };
  const names = namesUpTo(15);
  await oneResourceEach(workspace, names);
  inject();
  await terraform.apply();
  context.expect(await kubectl.names("configmaps")).toEqual(names.map((name) => `configmap/${name}`));
  await terraform.emptyPlan();
  inject();
  await terraform.destroy();
  context.expect(await kubectl.names("configmaps")).toEqual([]);
});

test("in a shared kubectl, a refusal and a hang each reach their own resource", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  await oneResourceEach(workspace, namesUpTo(5), 'timeouts { delete = "8s" }');
  await terraform.apply();
  const faults = { c01: 403, c03: "hang" };
  gateway.fault = ({ isWrite, url }) => (isWrite ? faults[url.split("/").at(-1)] : undefined);
  const output = await terraform.failedDestroy("-parallelism=1");
  expect(output.match(/Error: \S+ delete (failed|timed out)/g).sort()).toEqual([
    `Error: ConfigMap/${workspace.namespace}/c01: delete failed`,
    `Error: ConfigMap/${workspace.namespace}/c03: delete timed out`,
  ]);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/c01", "configmap/c03"]);
  expect((await terraform.state()).resources.map(({ name }) => name)).toEqual(["c01", "c03"]);
});

test("of two resources that create one object at once, the one that owns it has its content there", async ({
  expect,
}) => {
  const { configure, resource, terraform, kubectl } = await createWorkspace();
  const resources = ["one", "two"].map((name) => resource(name, [configMap("shared", { by: name })]));
  await configure((await Promise.all(resources)).join(""));
  await terraform.apply();
  const { data, metadata } = await kubectl.get("configmap/shared");
  expect(metadata.annotations[OWNER]).toBe((await terraform.attributes(data.by)).id);
});
