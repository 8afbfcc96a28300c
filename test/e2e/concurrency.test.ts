import { test } from "vitest";
import { ADOPTED, configMap, deployment, holdersIn, secret, service } from "../support/objects.ts";
import { beforeWriting, startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace, oneResourceEach } from "../support/workspace.ts";

const namesUpTo = (count) => Array.from({ length: count }, (_, index) => `c${String(index).padStart(2, "0")}`);

test("an object that appears just before its create is adopted, and survives destroy", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  beforeWriting(await startGateway(context, workspace), "configmaps", () => kubectl("create", "configmap", "a"));
  await declare([configMap("a", { key: "ours" })]);
  await terraform.apply();
  expect(await kubectl.get("configmap/a")).toMatchObject({
    data: { key: "ours" },
    metadata: { annotations: { [ADOPTED]: "true" } },
  });
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
});

test("an edit between the read and the write is merged with, and not taken for the content", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  await declare([configMap("a", { same: "1", changed: "1" })]);
  await terraform.apply();
  beforeWriting(gateway, "configmaps", () => kubectl.patch("configmap/a", { data: { same: "edited", theirs: "1" } }));
  await declare([configMap("a", { same: "1", changed: "2" })]);
  await terraform.apply();
  context.expect((await kubectl.get("configmap/a")).data).toEqual({ same: "1", changed: "2", theirs: "1" });
});

test("an object that a resource joins just before its delete stays", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  await declare([configMap("a"), configMap("b")]);
  await terraform.apply();
  beforeWriting(gateway, "configmaps/a", () =>
    kubectl("annotate", "configmap/a", "holder.terraform-provider-k8s/other="),
  );
  await terraform.destroy();
  context.expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
});

test("an object that is refused until an earlier document exists is applied, as with kubectl", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  const isRefused = () => gateway.requests.some(({ isWrite, url }) => isWrite && url.includes("/secrets"));
  gateway.fault = async ({ isWrite, url }) => {
    if (isWrite && url.includes("/configmaps")) await until(isRefused);
    const isFirst = gateway.requests.filter((one) => one.isWrite && one.url === url).length === 1;
    return isWrite && url.includes("/secrets") && isFirst ? 422 : undefined;
  };
  // A create writes its first object alone.
  await declare([service("first"), configMap("earlier"), secret("later", { a: "b" })]);
  await terraform.apply();
  context.expect(await kubectl.names("configmaps,secrets")).toEqual(["configmap/earlier", "secret/later"]);
});

test("an object that kubectl cannot merge fails alone, among others that it merges at once", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const declareWith = (env) =>
    declare([
      configMap("a", env ? { new: "1" } : { old: "1" }),
      deployment("web", { env: env ?? [{ name: "A" }] }),
      deployment("other", { args: env ? undefined : ["--old"] }),
    ]);
  await declareWith();
  await terraform.apply();
  await declareWith([{ value: "no name" }]);
  const output = await terraform.failedPlan();
  expect(output.match(/Error: \S+/g)).toEqual([expect.stringMatching(/Deployment\/\w+\/web/)]);
  expect((await kubectl.get("configmap/a")).data).toEqual({ old: "1" });
});

test("one resource's failure does not fail those beside it", async ({ expect }) => {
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

test("faults among many resources lose no object", async (context) => {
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

test("a refusal and a hang each reach their own resource", async (context) => {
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
  expect(holdersIn({ metadata })).toContain((await terraform.attributes(data.by)).id);
});
