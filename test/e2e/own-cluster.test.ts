import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, inject, test } from "vitest";
import { startControlPlane } from "../../scripts/control-plane.ts";
import { tool } from "../../scripts/tools.ts";
import { createExample } from "../support/examples.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, imageOf, object, widget, widgetDefinition } from "../support/objects.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

describe("what would disturb the shared cluster", () => {
  let controlPlane;
  let certificate;
  let key;
  beforeAll(async () => {
    const dir = await mkdtemp(join(inject("env").HOME, "client-"));
    [certificate, key] = [join(dir, "client.crt"), join(dir, "client.key")];
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /O=system:masters/CN=tester".split(" ");
    await execa(tool("openssl"), [...request, "-out", certificate, "-keyout", key]);
    controlPlane = await startControlPlane([`--client-ca-file=${certificate}`]);
  });
  afterAll(() => controlPlane.stop());

  test("a client certificate", async ({ expect }) => {
    const { declare, terraform, kubectl, cluster, namespace } = await createWorkspace({ cluster: controlPlane.access });
    await declare(
      [configMap("a")],
      `namespace = "${namespace}"`,
      `
      provider "k8s" {
        host                   = "${cluster.server}"
        cluster_ca_certificate = file("${cluster.caFile}")
        client_certificate     = file("${certificate}")
        client_key             = file("${key}")
      }`,
    );
    await terraform.apply();
    expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
  });

  test("with the wrong kubeconfig, a destroy deletes no namesake", async ({ expect }) => {
    const right = await createWorkspace();
    const wrong = await createWorkspace({ cluster: controlPlane.access });
    await right.declare([configMap("a")]);
    await right.terraform.apply();
    await wrong.kubectl("create", "namespace", right.namespace);
    await wrong.kubectl("create", "configmap", "a", "-n", right.namespace);
    await right.terraform.run(["destroy", "-auto-approve"], [0], { env: { KUBECONFIG: wrong.kubeconfig } });
    expect(await wrong.kubectl.names("configmaps", "-n", right.namespace)).toEqual(["configmap/a"]);
  });

  test("the example with one application on two clusters", async ({ expect }) => {
    const east = await createExample("two-clusters");
    const west = await createWorkspace({ cluster: controlPlane.access });
    await east.write("terraform.tfvars", `kubeconfigs = { east = "${east.kubeconfig}", west = "${west.kubeconfig}" }`);
    await east.terraform.apply();
    const regions = () =>
      Promise.all([east, west].map(async ({ kubectl }) => (await kubectl.get("configmap/shop"))?.data.region));
    expect(await regions()).toEqual(["east", "west"]);
    await east.terraform.emptyPlan();
    await east.terraform.apply('-var=retired=["west"]');
    expect(await regions()).toEqual(["east", undefined]);
    await east.terraform.destroy();
    expect(await regions()).toEqual([undefined, undefined]);
  });

  test("an unavailable APIService is an error for its own objects, and nothing to others", async ({ expect }) => {
    const { declare, terraform, kubectl, namespace } = await createWorkspace({ cluster: controlPlane.access });
    const group = "aggregated.example.com";
    await kubectl.create(widgetDefinition(group));
    await declare([widget(group, "one")]);
    await terraform.apply();
    const spec = { group, version: "v1", groupPriorityMinimum: 100, versionPriority: 10, insecureSkipTLSVerify: true };
    const broken = { metadata: { labels: null }, spec: { ...spec, service: { namespace, name: "none" } } };
    await kubectl.patch(`apiservice/v1.${group}`, broken);
    await until(async () => (await kubectl.run(["get", "--raw", `/apis/${group}/v1`], { reject: false })).failed);
    expect(await terraform.failedApply("-refresh-only")).toMatch(/Widget\/\w+\/one: refresh failed/);
    expect((await terraform.attributes()).inventory).toHaveLength(1);

    const other = await createWorkspace({ cluster: controlPlane.access });
    await other.declare([object("v1", "ServiceAccount", "a")]);
    await other.terraform.apply();
    await other.terraform.destroy();
    await kubectl("delete", `apiservice/v1.${group}`);
  });

  test("an apply rides out a restart of the API server, and a plan fails while it is down", async ({ expect }) => {
    const workspace = await createWorkspace({ cluster: controlPlane.access });
    const { declare, terraform, kubectl, dir, write } = workspace;
    await declare([configMap("a"), deployment("web")]);
    await terraform.apply();
    const shim = await createShim(workspace, `[ "$1" = apply ] && until [ -e ${dir}/go ]; do sleep 0.1; done`);
    await declare([configMap("a"), deployment("web", { image: "web:2" })], "", shim.providerBlock);
    const applied = terraform.apply();
    await until(async () => (await shim.calls()).some((call) => call.startsWith("apply")));
    await controlPlane.stopApiServer();
    await write("go", "");
    await controlPlane.startApiServer();
    await applied;
    expect(imageOf(await kubectl.get("deployment/web"))).toBe("web:2");

    await controlPlane.stopApiServer();
    expect(await terraform.failedApply()).toMatch(/cannot reach the cluster.*connection refused/);
    expect((await terraform.attributes()).inventory).toHaveLength(2);
  });
});
