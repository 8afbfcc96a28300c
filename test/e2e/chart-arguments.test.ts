import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { inject, test } from "vitest";
import { HELM_MIRROR } from "../../scripts/tools.ts";
import {
  chartFiles,
  configMapTemplate,
  createCertificates,
  createChartWorkspace,
  createSigner,
  forwardTo,
  LOGIN,
  serveWithPassword,
  startChartRepository,
} from "../support/charts.ts";
import { createFolder } from "../support/folder.ts";
import { configMap } from "../support/objects.ts";
import { startRegistry } from "../support/registry.ts";

test("installs a signed chart from a private repository, through a post-renderer", async (context) => {
  const { expect } = context;
  const [certificates, signer, registry] = await Promise.all([createCertificates(), createSigner(), startRegistry()]);
  context.onTestFinished(registry.stop);
  const repository = await startChartRepository(context, certificates);
  const { host } = await serveWithPassword(context, forwardTo(registry.host), certificates);
  await registry.push("files:v1", await createFolder({ "a.yaml": configMap("pushed") }), "a.yaml");
  const filesSaying = (word) =>
    chartFiles(
      { "a.yaml": configMapTemplate("a", { word: `"${word}"`, image: ".Values.image", salt: "randAlpha 20" }) },
      { "values.schema.json": { required: ["host"] } },
    );
  await repository.publish("1.0.0", filesSaying("first"), signer);

  const { declareChart, terraform, kubectl, dir } = await createChartWorkspace({});
  const entry = (url) => `{
    url = "${url}", username = "${LOGIN.username}", password = "${LOGIN.password}", ca_file = "${certificates.caFile}"
    cert_file = "${certificates.client.certFile}", key_file = "${certificates.client.keyFile}"
  }`;
  const declare = (values) =>
    declareChart(
      `chart = "shop"
      repository = "${repository.url}"
      version = "1.0.0"
      verify = true
      keyring = "${signer.keyring}"
      skip_schema_validation = true
      values = [${JSON.stringify(values)}]
      postrender = { binary_path = "sed", args = ["s/upstream/mirror/; s/name: a$/name: b/"] }
      overrides = { "configmap/b:data.more" = "1" }`,
      `provider "k8s" { registries = [${entry(repository.url)}, ${entry(`oci://${host}`)}] }
      data "k8s_render" "files" { source = "oci://${host}/files:v1" }
      output "files" { value = nonsensitive(data.k8s_render.files.content) }`,
    );
  await declare("image: upstream/web\n");
  await terraform.apply();
  const { data } = await kubectl.get("configmap/b");
  expect(data).toMatchObject({ word: "first", image: "mirror/web", more: "1" });
  expect((await terraform.outputs()).files).toContain("name: pushed");
  expect(await readFile(join(dir, "terraform.tfstate"), "utf8")).not.toContain("pa55");

  await declare("# The same.\r\nimage: upstream/web\r\n");
  await terraform.apply();
  expect((await kubectl.get("configmap/b")).data).toEqual(data);

  await repository.publish("1.0.0", filesSaying("forged"));
  expect(await terraform.failedPlan("-replace=k8s_chart.test")).toContain("cannot be verified");
  await repository.publish("1.0.0", filesSaying("second"), signer);
  await terraform.apply("-replace=k8s_chart.test");
  expect((await kubectl.get("configmap/b")).data.word).toBe("second");
});

test("reads null as helm_release does, and refuses a move that would change a literal", async ({ expect }) => {
  const files = chartFiles(
    { "a.yaml": configMapTemplate("a", { all: 'omit .Values "round" | toJson' }) },
    { "values.yaml": "a: A\nb: { c: C }\nd: D\ne: E" },
  );
  const workspace = await createChartWorkspace(files, { env: { TF_CLI_CONFIG_FILE: "terraformrc" } });
  const { configure, declareChart, write, terraform, kubectl, namespace, kubeconfig } = workspace;
  const settings = await readFile(inject("env").TF_CLI_CONFIG_FILE, "utf8");
  await write("terraformrc", settings.replace("{\n", `{\nfilesystem_mirror { path = "${HELM_MIRROR}" }\n`));
  const setWith = (type) => `set = [
    { name = "a", value = null },
    { name = "b.c", value = null },
    { name = "d", value = null, type = "string" },
    { name = "e", value = null, type = "literal" },
    { name = "word", value = "a,b", type = "literal" },
    { name = "debug", value = "false", type = "${type}" },
  ]`;
  await configure(`provider "helm" { kubernetes = { config_path = "${kubeconfig}" } }
    resource "helm_release" "test" {
      name      = "shop"
      namespace = "${namespace}"
      chart     = "./chart"
      ${setWith("literal")}
    }`);
  await terraform.apply();
  const { data } = await kubectl.get("configmap/a");

  const moved = "moved {\nfrom = helm_release.test\nto = k8s_chart.test\n}";
  await declareChart(setWith("literal"), moved);
  expect(await terraform.failedPlan()).toContain('set: "debug" would change its meaning');
  await declareChart(`${setWith("auto")}\nvalues = ["round: 2"]`, moved);
  await terraform.apply();
  expect((await kubectl.get("configmap/a")).data).toEqual(data);
});
