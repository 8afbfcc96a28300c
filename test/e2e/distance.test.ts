// What decides the time on a remote cluster: runs of the credential plugin, round trips and bytes.
import { test } from "vitest";
import { configMap, deployment, imageOf, secret } from "../support/objects.ts";
import { usePlugin } from "../support/plugin.ts";
import { startGateway } from "../support/servers.ts";
import { createWorkspace, oneResourceEach } from "../support/workspace.ts";

const namesUpTo = (count) => Array.from({ length: count }, (_, index) => `c${index}`);

test("a credential plugin runs once in each process, for kubectl and Helm alike, and again on a 401", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, write, namespace, cluster } = workspace;
  const gateway = await startGateway(context, workspace);
  const takeRuns = await usePlugin(workspace, `token=${cluster.token}`);
  await write("chart/Chart.yaml", "apiVersion: v2\nname: looks\nversion: 1.0.0\n");
  const found = '{{ (lookup "v1" "ConfigMap" .Release.Namespace "given").data | toJson }}';
  await write("chart/templates/a.yaml", `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: copy}\ndata: ${found}\n`);
  await kubectl.create(configMap("given", { key: "looked-up" }));
  const chart = `resource "k8s_chart" "looks" {\nname = "looks"\nnamespace = "${namespace}"\nchart = "./chart"\n}`;
  const declareAt = (image) => declare([secret("s", { image }), deployment("web", { image })], "", chart);

  await declareAt("web:1");
  await terraform.apply();
  expect((await kubectl.get("configmap/copy")).data).toEqual({ key: "looked-up" });
  // One process plans, and one applies.
  expect(await takeRuns()).toBe(2);
  await kubectl("set", "image", "deployment/web", "main=web:edited");
  await declareAt("web:2");
  await terraform.apply();
  expect([imageOf(await kubectl.get("deployment/web")), await takeRuns()]).toEqual(["web:2", 2]);

  const faults = [401];
  gateway.fault = ({ isWrite }) => (isWrite ? faults.shift() : undefined);
  await terraform.destroy();
  expect([await kubectl.names("deployments,secrets"), await takeRuns()]).toEqual([[], 3]);
});

test("a plugin that fails is not run again for each object, and its words are in the error", async ({ expect }) => {
  const workspace = await createWorkspace();
  const takeRuns = await usePlugin(workspace, "echo Log in first >&2; sleep 0.2; exit 1");
  await workspace.declare(namesUpTo(40).map((name) => configMap(name)));
  expect(await workspace.terraform.failedPlan()).toMatch(/getting credentials.*Log in first/);
  expect(await takeRuns()).toBeLessThan(5);
});

test("one object costs the fewest requests that each check allows", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform } = workspace;
  const gateway = await startGateway(context, workspace);
  const requestsOf = async (command) => {
    await command();
    return gateway.requests
      .splice(0)
      .map(({ method, url }) => (url === "/api/v1" ? "kinds" : url.includes("dryRun") ? "try" : method))
      .join(" ");
  };
  await declare([configMap("a", { key: "1" })]);
  context.expect(await requestsOf(terraform.apply)).toBe("kinds try kinds try POST");
  context.expect(await requestsOf(terraform.emptyPlan)).toBe("kinds GET");
  await declare([configMap("a", { key: "2" })]);
  context.expect(await requestsOf(terraform.apply)).toBe("kinds GET try kinds GET try PATCH");
  context.expect(await requestsOf(terraform.destroy)).toBe("kinds GET kinds GET DELETE");
});

test("refresh lists no Secrets, and of other kinds only the metadata", async (context) => {
  const workspace = await createWorkspace();
  const { resource, terraform } = workspace;
  const gateway = await startGateway(context, workspace);
  const names = namesUpTo(12);
  const secrets = await Promise.all(names.map((name) => resource(`s${name}`, [secret(name, { a: "b" })])));
  await oneResourceEach(workspace, names, "", secrets.join(""));
  await terraform.apply();
  gateway.requests.length = 0;
  await terraform.emptyPlan();
  const lists = gateway.requests.filter(({ url }) => url.includes("limit="));
  context.expect(lists).toMatchObject([
    {
      url: context.expect.stringContaining("configmaps?"),
      accept: context.expect.stringContaining("as=PartialObjectMetadataList"),
    },
  ]);
});
