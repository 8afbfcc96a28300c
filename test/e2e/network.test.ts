// Trouble between the provider and the API server. The tests that wait out a time limit run side by side.
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { configMap, object, secret, widget, widgetDefinition } from "../support/objects.ts";
import { usePlugin } from "../support/plugin.ts";
import { startGateway, startWebhook } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const chartIn = async ({ write, namespace }, templates) => {
  await write("chart/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n");
  for (const [name, text] of Object.entries(templates)) await write(`chart/templates/${name}`, text);
  return (args = "") =>
    `resource "k8s_chart" "db" {\nname = "db"\nnamespace = "${namespace}"\nchart = "./chart"\n${args}\n}\n`;
};

test.concurrent("a plain 404, a cut reply and a dropped connection are retried, for Helm too", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl, namespace } = workspace;
  const gateway = await startGateway(context, workspace);
  const group = `${namespace}.example.com`;
  await kubectl.create(widgetDefinition(group));
  const chart = await chartIn(workspace, {
    "secret.yaml": `{{ $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata: {name: db, labels: {round: "{{ .Values.round }}", minor: "{{ .Capabilities.KubeVersion.Minor }}"}}
data: {password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlpha 20 | b64enc }}{{ end }}}`,
  });
  const others = await resource("test", [secret("own", { key: "never-printed" }), widget(group, "one")]);
  await configure(chart('values = ["round: 1"]') + others);
  await terraform.apply();
  const { data } = await kubectl.get("secret/db");

  // Each read of these paths fails in every way before it gets through.
  const cut = (text) => text.slice(0, -20);
  const counts = new Map();
  gateway.fault = ({ method, url, headers }) => {
    if (method !== "GET" || !new RegExp(`^/version|/secrets/(db|own)|${group}`).test(url)) return undefined;
    const key = `${url} ${headers["user-agent"]}`;
    counts.set(key, (counts.get(key) ?? -1) + 1);
    return [404, cut, "drop", undefined][counts.get(key) % 4];
  };
  await configure(chart('values = ["round: 2"]') + others);
  expect(await terraform.apply()).toContain("0 added, 1 changed, 0 destroyed");
  expect(await kubectl.get("secret/db")).toMatchObject({ data, metadata: { labels: { round: "2" } } });

  gateway.fault = ({ url }) => (url.includes("/secrets/own") ? cut : undefined);
  const output = await terraform.failedPlan();
  expect(output).toContain("cut short");
  expect(output).not.toMatch(new RegExp(`never-printed|${btoa("never-printed").slice(0, 12)}`));
});

test.concurrent("a plugin that hangs, and then fails, while it renews a token during a wait", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, cluster, write, dir } = workspace;
  const gateway = await startGateway(context, workspace);
  await usePlugin(
    workspace,
    `token=${cluster.token}\nrm ${dir}/hang 2>&- && exec sleep 600\nrm ${dir}/fail 2>&- && exit 1`,
  );
  await declare([configMap("a")], 'wait = true\nwait_for = { "configmap/a" = "jsonpath={.data.go}=yes" }');
  const applied = terraform.apply();
  await until(() => kubectl.uid("configmap/a"));
  await Promise.all([write("hang", ""), write("fail", "")]);
  const faults = [401];
  gateway.fault = () => faults.shift();
  await until(() => faults.length === 0);
  await kubectl.patch("configmap/a", { data: { go: "yes" } });
  await applied;
  await context.expect(readFile(`${dir}/fail`)).rejects.toThrow("ENOENT");
});

test.concurrent("a plugin that is merely slow does not run again for each request", async ({ expect }) => {
  const workspace = await createWorkspace();
  const takeRuns = await usePlugin(workspace, `sleep 16\ntoken=${workspace.cluster.token}`);
  await workspace.declare([configMap("a")]);
  await workspace.terraform.changedPlan();
  // The second run is the attempt to get round one that hangs.
  expect(await takeRuns()).toBe(2);
});

test.concurrent("connections that were silently forgotten between two resources are replaced", async (context) => {
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  let forgotten = [];
  gateway.fault = ({ isWrite, socket }) => {
    if (forgotten.includes(socket)) return "hang";
    if (isWrite && forgotten.length === 0) forgotten = gateway.requests.map((request) => request.socket);
  };
  await configure(
    (await resource("a", [configMap("a")])) + (await resource("b", [configMap("b")], "depends_on = [k8s_manifest.a]")),
  );
  await terraform.apply();
  context.expect(await kubectl.names("configmaps")).toEqual(["configmap/a", "configmap/b"]);
});

test.concurrent("a webhook that is ignored once it has timed out does not fail the plan", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, namespace } = workspace;
  let calls = 0;
  const clientConfig = await startWebhook(context, workspace, ({ metadata }) => {
    calls++;
    return metadata.name === "slow" ? sleep(40_000, [], { ref: false }) : [];
  });
  const webhook = {
    name: "slow.example.com",
    clientConfig,
    failurePolicy: "Ignore",
    timeoutSeconds: 27,
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["configmaps"] }],
  };
  await kubectl.create(
    object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", namespace, { webhooks: [webhook] }),
  );
  await until(() => kubectl("create", "configmap", "probe", "--dry-run=server").then(() => calls > 0));
  await declare([configMap("slow")]);
  context.expect(await terraform.changedPlan()).not.toContain("Warning");
  await kubectl("delete", `mutatingwebhookconfiguration/${namespace}`);
});

test.concurrent("a destroy without a refresh gives up on a cluster that is gone", async (context) => {
  const workspace = await createWorkspace();
  const { configure, resource, terraform } = workspace;
  const gateway = await startGateway(context, workspace);
  const chart = await chartIn(workspace, { "a.yaml": JSON.stringify(configMap("charted")) });
  await configure(chart() + (await resource("test", [configMap("a")])));
  await terraform.apply();
  gateway.fault = () => "drop";
  const output = await terraform.failedDestroy("-refresh=false");
  context.expect(output).toMatch(/cannot reach the cluster/i);
  context.expect(output).not.toContain("timed out");
  context.expect((await terraform.state()).resources).toHaveLength(2);
});

test("a redirect names the new address, and an expired OIDC login is no outage", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, cluster, write, kubeconfig } = workspace;
  const gateway = await startGateway(context, workspace);
  await declare([configMap("a")]);
  gateway.fault = () => 307;
  expect(await terraform.failedPlan()).toContain(`points to ${cluster.server}/api/v1`);

  const config = JSON.parse(await readFile(kubeconfig, "utf8"));
  const issuer = { "idp-issuer-url": config.clusters[0].cluster.server, "idp-certificate-authority": cluster.caFile };
  const expired = `e30.${Buffer.from('{"exp":1}').toString("base64url")}.c2ln`;
  config.users[0].user = {
    "auth-provider": { name: "oidc", config: { ...issuer, "client-id": "c", "id-token": expired } },
  };
  await write("kubeconfig", JSON.stringify(config));
  expect(await terraform.failedPlan()).toMatch(/Cannot log in to the cluster.*No valid id-token/);
});

test("of two resources with one kind, the one that stores objects is taken", async (context) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  const twin = (name) => ({ name, kind: "ConfigMap", namespaced: true, verbs: ["create"] });
  const withTwins = (text) => {
    const list = JSON.parse(text);
    return JSON.stringify({ ...list, resources: [twin("processedmaps"), ...list.resources, twin("reviewedmaps")] });
  };
  gateway.fault = ({ url }) => (url === "/api/v1" ? withTwins : undefined);
  await declare([configMap("a")]);
  await terraform.apply();
  context.expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
});
