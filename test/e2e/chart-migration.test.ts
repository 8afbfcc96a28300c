import { readFile } from "node:fs/promises";
import { inject, test } from "vitest";
import { HELM_3, HELM_MIRROR } from "../../scripts/tools.ts";
import { chartFiles, configMapTemplate, createChartWorkspace, HELMS, hookTemplate } from "../support/charts.ts";
import { deployment } from "../support/objects.ts";

/** Any new rendering restarts its pod. */
const FILES = chartFiles(
  {
    "web.yaml": deployment("web", { args: ["{{ .Values.salt | default (randAlpha 20) }}"] }),
    "settings.yaml": configMapTemplate("settings", { size: ".Values.size", leaves: "1" }),
    "role.yaml":
      "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: {{ .Release.Namespace }}",
    "upgrade.yaml": hookTemplate("upgrading", "pre-upgrade"),
    "delete.yaml": hookTemplate("leaving", "pre-delete"),
  },
  { "values.yaml": "size: 1\nunset: null\n" },
);
const NEXT_VERSION = chartFiles(
  { "settings.yaml": configMapTemplate("settings", { size: ".Values.size" }) },
  {},
  "2.0.0",
);

async function uidsIn({ kubectl }) {
  await kubectl("rollout", "status", "deployment/web");
  return kubectl("get", "deployments,configmaps,pods", "-o", "jsonpath={.items[*].metadata.uid}");
}

test("moves from helm_release without a restart, and the next version drops its fields", async ({ expect }) => {
  const workspace = await createChartWorkspace(FILES, { env: { TF_CLI_CONFIG_FILE: "terraformrc" } });
  const { configure, declareChart, writeChart, write, terraform, kubectl, namespace, kubeconfig, startedJobs } =
    workspace;
  const settings = await readFile(inject("env").TF_CLI_CONFIG_FILE, "utf8");
  await write("terraformrc", settings.replace("{\n", `{\nfilesystem_mirror { path = "${HELM_MIRROR}" }\n`));
  const values = 'values = ["unused: 1.5"]\nset = [{ name = "size", value = "12345678" }]';
  await configure(`provider "helm" { kubernetes = { config_path = "${kubeconfig}" } }
    resource "helm_release" "test" {
      name      = "shop"
      namespace = "${namespace}"
      chart     = "./chart"
      wait      = false
      ${values}
    }`);
  await terraform.apply();
  const uids = await uidsIn(workspace);

  const moved = "moved {\nfrom = helm_release.test\nto = k8s_chart.test\n}";
  await declareChart(values, moved);
  expect(await terraform.failedPlan("-refresh=false")).toContain("The Helm release has not been read yet");
  await terraform.apply();
  await terraform.emptyPlan();
  expect(await uidsIn(workspace)).toBe(uids);

  await writeChart(NEXT_VERSION);
  await terraform.apply();
  expect((await kubectl.get("configmap/settings")).data).toEqual({ size: "12345678" });
  expect((await workspace.helm(["history", "shop"])).stdout).toMatch(/1\s.*superseded.*\n2\s.*deployed/);
  await terraform.destroy();
  expect(await startedJobs()).toEqual(["upgrading", "leaving"]);
  expect(await kubectl.names("deployments,configmaps")).toEqual([]);
  expect(await kubectl.get(`clusterrole/${namespace}`)).toBeUndefined();
});

test("imports a release of Helm 4 straight into the next version", async ({ expect }) => {
  const { declareChart, writeChart, terraform, kubectl, helm, namespace } = await createChartWorkspace(FILES);
  const declare = (name) => declareChart("", `import {\nto = k8s_chart.test\nid = "${namespace}/${name}"\n}`);
  await helm(["install", "shop", "./chart"]);
  const uid = await kubectl.uid("configmap/settings");
  await declare("absent");
  expect(await terraform.failedPlan()).toContain(`There is no Helm release absent in the namespace ${namespace}`);
  await declare("shop");
  await writeChart(NEXT_VERSION);
  await terraform.apply();
  expect(await kubectl.get("configmap/settings")).toMatchObject({ metadata: { uid } });
  expect((await kubectl.get("configmap/settings")).data).toEqual({ size: "1" });
});

test.for(HELMS)(
  "%s: a release is imported without a restart, and finds its way back",
  async ([, program], { expect }) => {
    const workspace = await createChartWorkspace(FILES);
    const { configure, declareChart, terraform, kubectl, helm, namespace, startedJobs } = workspace;
    const install = ["install", "shop", "./chart", "--set=size=2,salt=fixed"];
    await helm(install, program);
    const uids = await uidsIn(workspace);
    await declareChart('values = ["{ salt: fixed, size: 2 }"]');
    await terraform.run(["import", "k8s_chart.test", `${namespace}/shop`]);
    await terraform.apply();
    await terraform.emptyPlan();
    expect(await startedJobs()).toEqual([]);

    await configure("removed {\nfrom = k8s_chart.test\nlifecycle { destroy = false }\n}");
    await terraform.apply();
    expect(await uidsIn(workspace)).toBe(uids);
    await helm(
      ["upgrade", ...install.slice(1), "--set=size=3", ...(program === HELM_3 ? [] : ["--force-conflicts"])],
      program,
    );
    expect((await kubectl.get("configmap/settings")).data.size).toBe("3");
    await helm(["uninstall", "shop"], program);
    expect(await kubectl.names("deployments,configmaps")).toEqual([]);
  },
);

// Never regenerate these files. A release that changes the format adds a folder beside them.
test("opens a stored chart-v1 state, and repairs and destroys from it without the chart", async ({ expect }) => {
  const { configure, terraform, kubectl, write } = await createChartWorkspace({});
  const fixture = (name) => readFile(new URL(`../fixtures/state/chart-v1/${name}`, import.meta.url), "utf8");
  const inNamespace = ["-n", "state-chart-v1"];
  await configure(await fixture("resources.tf"));
  await kubectl.run(["create", "-f", "-", ...inNamespace], { input: await fixture("cluster.json") });
  await write("terraform.tfstate", await fixture("state.json"));
  await terraform.emptyPlan();

  const { data } = await kubectl.get("secret/keys", ...inNamespace);
  await kubectl("delete", "secret/keys", ...inNamespace);
  await terraform.apply();
  expect((await kubectl.get("secret/keys", ...inNamespace)).data).toEqual(data);
  await terraform.destroy();
  expect(await kubectl.names("configmaps,secrets", ...inNamespace)).toEqual(["configmap/farewell"]);
  expect(await kubectl.get("crd/widgets.state-chart-v1.example.com")).toBeDefined();
});
