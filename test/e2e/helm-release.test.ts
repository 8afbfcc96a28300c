import { test } from "vitest";
import { HELM_3 } from "../../scripts/tools.ts";
import {
  chartFiles,
  configMapTemplate,
  createChartWorkspace,
  createHelmShim,
  HELMS,
  hookTemplate,
} from "../support/charts.ts";
import { configMap, object, widgetDefinition } from "../support/objects.ts";
import { mayManage, restrictTo } from "../support/rights.ts";
import { startGateway } from "../support/servers.ts";

const KEYS = "apiVersion: v1\nkind: Secret\nmetadata: { name: keys }\nstringData:\n  password: {{ randAlphaNum 20 }}\n";
const SETTINGS = `${configMapTemplate("settings", { word: ".Values.word" })}{{ if .Values.extra }}  extra: "yes"\n{{ end }}`;
const FILES = chartFiles({
  "keys.yaml": KEYS,
  "settings.yaml": SETTINGS,
  "extra.yaml": `{{ if .Values.extra }}\n${JSON.stringify(configMap("extra"))}\n{{ end }}`,
  "install.yaml": hookTemplate("installing", "pre-install"),
  "upgrade.yaml": hookTemplate("upgrading", "post-upgrade"),
  "test.yaml": hookTemplate("check", "test"),
  "NOTES.txt": "The word is {{ .Values.word }}.",
});
const REMOVED = "removed {\nfrom = k8s_chart.test\nlifecycle { destroy = false }\n}";

async function historyOf({ helm }, program) {
  const { stdout } = await helm(["history", "shop", "-o", "json"], program);
  return JSON.parse(stdout).map(({ revision, status }) => `${revision} ${status}`);
}

test.for(HELMS)("%s reads, tests, rolls back and carries on a release", async ([, program], { expect }) => {
  const workspace = await createChartWorkspace(FILES);
  const { declareChart, configure, terraform, kubectl } = workspace;
  const helm = async (...args) => (await workspace.helm(args, program)).stdout;
  await declareChart('values = ["{ word: one, extra: true }"]');
  await terraform.apply();
  await declareChart('values = ["word: two"]\nmax_history = 3');
  await terraform.apply();
  expect(await historyOf(workspace, program)).toEqual(["1 superseded", "2 deployed"]);
  expect(JSON.parse(await helm("get", "values", "shop", "-o", "json"))).toEqual({ word: "two" });
  expect(await helm("get", "manifest", "shop")).toMatch(/# Source: shop\/templates\/settings.yaml\n.*word: two/s);
  expect(await helm("get", "hooks", "shop")).toMatch(/name: check/);
  expect(await helm("get", "notes", "shop")).toContain("The word is two.");
  expect(await helm("test", "shop")).toMatch(/TEST SUITE: +check.*Succeeded/s);
  await terraform.emptyPlan();

  const { data } = await kubectl.get("secret/keys");
  await helm("rollback", "shop", "1");
  const restored = await terraform.apply();
  expect(restored).toMatch(/Revision 3 of the release \w+\/shop was made outside Terraform/);
  expect(restored).toMatch(/Will be deleted: ConfigMap\/\w+\/extra/);
  expect(await historyOf(workspace, program)).toEqual(["2 superseded", "3 superseded", "4 deployed"]);
  expect((await kubectl.get("configmaps")).items.map((one) => one.data)).toEqual([{ word: "two" }]);
  expect((await kubectl.get("secret/keys")).data).toEqual(data);

  await declareChart('values = ["{ word: two, extra: true }"]');
  await terraform.apply();
  await configure(REMOVED);
  await terraform.apply();
  await helm("upgrade", "shop", "./chart", "--set=word=three");
  expect((await kubectl.get("configmaps")).items.map((one) => one.data)).toEqual([{ word: "three" }]);
});

test("a release moves to another state, is never installed over, and goes with a destroy", async (context) => {
  const { expect } = context;
  const workspace = await createChartWorkspace(FILES);
  const { declareChart, configure, terraform, kubectl, helm, namespace, write, startedJobs } = workspace;
  await declareChart('values = ["word: zero"]');
  await terraform.apply();
  await declareChart('values = ["word: one"]');
  await terraform.apply();
  const { data } = await kubectl.get("secret/keys");
  await configure(REMOVED);
  await terraform.apply();

  await declareChart('values = ["word: one"]');
  expect(await terraform.failedPlan()).toContain(`to = k8s_chart.NAME id = "${namespace}/shop"`);
  const shim = await createHelmShim(write);
  const more = `provider "k8s" { helm_path = "${shim.path}" }\nimport {\nto = k8s_chart.test\nid = "${namespace}/shop"\n}`;
  await declareChart('values = ["word: one"]', more);
  await terraform.apply();
  expect((await kubectl.get("secret/keys")).data).toEqual(data);

  // A repair makes no revision, starts no helm, and reads no record.
  await kubectl.patch("configmap/settings", { data: { word: "edited" } });
  await shim.reset();
  const gateway = await startGateway(context, workspace);
  await terraform.apply();
  expect(await shim.calls()).toEqual([]);
  const ofRecords = gateway.requests.filter(({ url }) => /sh\.helm|owner%3Dhelm/.test(url));
  expect(ofRecords.map(({ accept }) => accept.includes("PartialObjectMetadataList"))).toEqual([true]);
  expect(await historyOf(workspace)).toEqual(["1 superseded", "2 deployed"]);

  await helm(["uninstall", "shop"]);
  expect(await terraform.apply()).toContain("was uninstalled outside Terraform");
  expect(await startedJobs()).toEqual(["installing", "upgrading", "installing"]);
  expect(await historyOf(workspace)).toEqual(["1 deployed"]);
  await terraform.destroy();
  expect((await helm(["list", "-q"], HELM_3)).stdout).toBe("");
  expect(await kubectl.names("secrets,configmaps")).toEqual([]);
});

test("failures and rollbacks are revisions, and someone else's pending one stops the plan", async ({ expect }) => {
  const workspace = await createChartWorkspace(FILES);
  const { declareChart, terraform, kubectl, helm } = workspace;
  await declareChart('values = ["word: one"]');
  await terraform.apply();
  await declareChart('values = ["{ word: two, images: { upgrading: hook:crash } }"]\nrollback = true');
  await terraform.failedApply();
  expect(await historyOf(workspace)).toEqual(["1 superseded", "2 failed", "3 deployed"]);
  expect((await helm(["history", "shop"])).stdout).toContain("Rollback to 1");

  const labels = { owner: "helm", name: "shop", version: "4", status: "pending-upgrade" };
  const { data, type } = await kubectl.get("secret/sh.helm.release.v1.shop.v3");
  await kubectl.create(object("v1", "Secret", "sh.helm.release.v1.shop.v4", { data, type }, { labels }));
  expect(await terraform.failedPlan()).toMatch(
    /Revision 4 has been pending-upgrade since 20\S+, and was written by kubectl-create.*kubectl delete secret sh.helm.release.v1.shop.v4/,
  );
});

test("a release takes no object of another release or of nobody, unless it is told to", async ({ expect }) => {
  const files = chartFiles({
    "fixed.yaml": configMapTemplate("fixed", { by: ".Release.Name" }),
    "namespace.yaml":
      '{{ if .Values.own }}\napiVersion: v1\nkind: Namespace\nmetadata: { name: "{{ .Release.Namespace }}" }\n{{ end }}',
  });
  const { declareChart, terraform, kubectl, helm, namespace } = await createChartWorkspace(files);
  await kubectl.create(configMap("fixed"));
  await declareChart();
  expect(await terraform.failedPlan()).toMatch(/fixed exists, and is no part of the release.*take_ownership/);
  await kubectl("delete", "configmap/fixed");
  await helm(["install", "prod", "./chart"]);
  expect(await terraform.failedPlan()).toContain(`fixed belongs to the release ${namespace}/prod`);

  const other = `resource "k8s_chart" "other" {
    name = "other"
    chart = "./chart"
    namespace = "${namespace}-new"
    create_namespace = true
    values = ["own: true"]
  }`;
  await declareChart("take_ownership = true", other);
  await terraform.apply();
  expect((await kubectl.get("configmap/fixed")).data).toEqual({ by: "shop" });
  expect((await kubectl.get(`namespace/${namespace}-new`)).metadata.annotations).toMatchObject({
    "meta.helm.sh/release-name": "other",
  });
});

test("resources that bring different copies of one CRD settle, and none downgrades another's", async ({ expect }) => {
  const { declareChart, writeChart, resource, write, terraform, kubectl, namespace } = await createChartWorkspace(
    chartFiles({}),
  );
  const copy = (group, ...fields) =>
    widgetDefinition(
      `${group}.${namespace}.example.com`,
      Object.fromEntries(fields.map((name) => [name, { type: "string" }])),
    );
  const fieldsOf = async (group) => {
    const { spec } = await kubectl.get(`crd/widgets.${group}.${namespace}.example.com`);
    return Object.keys(spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);
  };
  await kubectl.create(copy("theirs", "new", "old"));
  await writeChart({ "crds/theirs.json": copy("theirs", "old"), "crds/both.json": copy("both", "first") });
  await write("second/Chart.yaml", chartFiles({})["Chart.yaml"]);
  await write("second/crds/both.json", JSON.stringify(copy("both", "second")));
  const others = [
    `resource "k8s_chart" "second" {\nname = "second"\nchart = "./second"\nnamespace = "${namespace}"\ndepends_on = [k8s_chart.test]\n}\n`,
    await resource("a", [copy("plain", "a")]),
    await resource("b", [copy("plain", "b")], "depends_on = [k8s_manifest.a]"),
  ];
  await declareChart("", others.join(""));
  expect(await terraform.apply()).toMatch(/widgets.theirs\S+ differs from the chart's, and is left as it is/);
  expect(await Promise.all(["theirs", "both", "plain"].map(fieldsOf))).toEqual([["new", "old"], ["first"], ["b"]]);
  expect(await terraform.emptyPlan()).toMatch(/widgets.plain\S+ differs from this resource's copy/);

  await writeChart({ "crds/both.json": copy("both", "first", "later") });
  await terraform.apply();
  expect(await Promise.all(["theirs", "both"].map(fieldsOf))).toEqual([
    ["new", "old"],
    ["first", "later"],
  ]);
  await terraform.emptyPlan();
});

test("with few rights, a chart installs without a record, and a misplaced field is only a warning", async ({
  expect,
}) => {
  const workspace = await createChartWorkspace(chartFiles({ "a.yaml": { ...configMap("a"), misplaced: true } }));
  const { declareChart, terraform, kubectl, namespace } = workspace;
  await kubectl("create", "clusterrole", namespace, "--verb=create", "--resource=namespaces");
  await kubectl(
    "create",
    "clusterrolebinding",
    namespace,
    `--clusterrole=${namespace}`,
    `--serviceaccount=${namespace}:few`,
  );
  await restrictTo(workspace, "few", [mayManage("", "configmaps")]);
  await declareChart("create_namespace = true");
  expect(await terraform.apply()).toMatch(/unknown field "misplaced".*was not written.*may not list Secrets/);
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.names("configmaps,secrets")).toEqual([]);
});
