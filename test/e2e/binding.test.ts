import { test } from "vitest";
import { chartFiles, configMapTemplate, createChartWorkspace, hookTemplate } from "../support/charts.ts";
import { claim, configMap, deployment, job, namespaceObject, widgetDefinition, workload } from "../support/objects.ts";
import { mayManage, restrictTo } from "../support/rights.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const asHook = (one, events, policy) => ({
  ...one,
  metadata: {
    ...one.metadata,
    annotations: { "helm.sh/hook": events, ...(policy && { "helm.sh/hook-delete-policy": policy }) },
  },
});

test("an apply takes its arguments from the plan, so ignore_changes holds", async ({ expect }) => {
  const files = chartFiles({ "c.yaml": configMapTemplate("c", { file: ".Values.file", set: ".Values.set" }) });
  const { declareChart, resource, terraform, kubectl } = await createChartWorkspace(files);
  const declare = async (word, objects) =>
    declareChart(
      `values = ["file: ${word}"]\nset = [{ name = "set", value = "${word}" }]\nlifecycle { ignore_changes = [values] }`,
      await resource("text", objects, "lifecycle { ignore_changes = [content] }"),
    );
  await declare("one", [configMap("a", { key: "one" }), configMap("b")]);
  await terraform.apply();
  await declare("two", [configMap("a", { key: "two" })]);
  await kubectl.patch("configmap/a", { data: { key: "edited" } });
  await terraform.apply();
  const { items } = await kubectl.get("configmaps");
  expect(items.map(({ data }) => data)).toEqual([{ key: "one" }, { key: "value" }, { file: "one", set: "two" }]);
});

test("what falls due after a saved plan stays until a plan names it", async ({ expect }) => {
  const workspace = await createChartWorkspace({});
  const { declareChart, writeChart, resource, terraform, kubectl, namespace } = workspace;
  const group = `${namespace}.example.com`;
  const optional = `{{ if .Capabilities.APIVersions.Has "${group}/v1" }}\n${JSON.stringify(configMap("optional"))}\n{{ end }}`;
  await writeChart(chartFiles({ "a.yaml": configMapTemplate("a", { word: ".Values.word" }), "b.yaml": optional }));
  await kubectl.create(widgetDefinition(group));
  const kept = configMap("kept", undefined, { annotations: { "helm.sh/resource-policy": "keep" } });
  await declareChart('values = ["word: one"]', await resource("text", [kept]));
  await terraform.apply();

  await declareChart('values = ["word: two"]', await resource("text", []));
  expect(await terraform.changedPlan("-out=saved")).not.toContain("Will be deleted");
  await kubectl("delete", `crd/widgets.${group}`);
  await kubectl("annotate", "configmap/kept", "helm.sh/resource-policy-");
  await terraform.run(["apply", "saved"]);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a", "configmap/kept", "configmap/optional"]);
  expect(await terraform.apply()).toMatch(/Will be deleted: ConfigMap\/\w+\/optional/);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a", "configmap/kept"]);
  await terraform.emptyPlan();
});

test("a plan says that a shared object may go, and a parent stays while its members cannot be listed", async ({
  expect,
}) => {
  const [one, two] = await Promise.all([createWorkspace(), createWorkspace()]);
  const { kubectl, namespace } = one;
  for (const { declare, terraform } of [one, two]) {
    await declare([configMap("shared", undefined, { namespace })]);
    await terraform.apply();
  }
  await one.declare([configMap("member")], 'app = "shop"');
  expect(await one.terraform.changedPlan("-out=saved")).toContain(
    "released, or deleted if its other holders have gone",
  );
  await two.terraform.destroy();
  await one.terraform.run(["apply", "saved"]);

  await restrictTo(one, "blind", [{ ...mayManage("", "configmaps"), verbs: ["get", "patch", "delete"] }]);
  await one.terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/k8s-app-shop"]);
});

test("hooks delete only what they made, and take the place of ordinary objects", async ({ expect }) => {
  const { declareChart, writeChart, terraform, kubectl, namespace, startedJobs } = await createChartWorkspace({});
  const inner = `${namespace}-inner`;
  const list = { apiVersion: "v1", kind: "List", metadata: { name: "list" }, items: [job("leaving")] };
  await writeChart(
    chartFiles({
      "namespace.yaml": asHook(namespaceObject(inner), "pre-install,pre-upgrade"),
      "claim.yaml": asHook(claim("theirs"), "pre-install,pre-upgrade", "hook-succeeded"),
      "both.yaml": hookTemplate("both", "pre-install,test"),
      "list.yaml": asHook(list, "pre-delete"),
      "settings.yaml": configMap("settings"),
      "job.yaml": job("migrate"),
    }),
  );
  await kubectl.create(claim("theirs"));
  await declareChart(`allow_prune = ["*/${namespace}/*"]`);
  expect(await terraform.apply()).toMatch(/PersistentVolumeClaim\/\w+\/theirs was left as it is/);
  const uids = () => Promise.all([`namespace/${inner}`, "pvc/theirs"].map(kubectl.uid));
  const before = await uids();

  await writeChart({
    "templates/settings.yaml": asHook(configMap("settings"), "pre-upgrade"),
    "templates/job.yaml": hookTemplate("migrate", "pre-upgrade"),
  });
  await terraform.apply();
  expect(await uids()).toEqual(before);
  expect((await kubectl.get("pvc/theirs")).metadata.deletionTimestamp).toBeUndefined();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/settings"]);
  await terraform.destroy();
  expect(await startedJobs()).toEqual(["both", "migrate", "migrate", "leaving"]);
});

test("what a pre-upgrade hook deletes is made again, with its immutable change too", async ({ expect }) => {
  const set = (name, spec) => workload("StatefulSet", name, {}, { replicas: 0, ...spec });
  const { declareChart, writeChart, terraform, kubectl } = await createChartWorkspace(
    chartFiles({ "a.yaml": set("same"), "b.yaml": set("changed"), "hook.yaml": hookTemplate("orphan", "pre-upgrade") }),
  );
  await declareChart();
  await terraform.apply();
  await writeChart({ "templates/b.yaml": set("changed", { serviceName: "new" }) });
  await declareChart('values = ["images: { orphan: hook:held }"]');
  const upgrading = terraform.apply();
  await until(() => kubectl.get("job/orphan"));
  await kubectl("delete", "statefulsets", "--all", "--cascade=orphan");
  await kubectl.releaseJob("orphan", "hook:1");
  expect(await upgrading).toMatch(/StatefulSet\/\w+\/changed did not pass the dry run/);
  expect((await kubectl.get("statefulsets")).items.map(({ spec }) => spec.serviceName)).toEqual(["new", ""]);
  await terraform.emptyPlan();
});

test("a failed wait names the hooks that did not run, and disable_hooks runs none", async ({ expect }) => {
  const web = deployment("web", { image: "web:{{ .Values.tag }}" });
  const files = chartFiles({ "web.yaml": web, "a.yaml": hookTemplate("after", "post-install,pre-delete") });
  const { declareChart, terraform, startedJobs } = await createChartWorkspace(files);
  await declareChart('values = ["tag: held"]\ntimeouts { create = "3s" }');
  expect(await terraform.failedApply()).toMatch(/did not run.*post-install: Job\/\w+\/after/);
  await declareChart('values = ["tag: 1"]\ndisable_hooks = true');
  await terraform.apply();
  await terraform.destroy();
  expect(await startedJobs()).toEqual([]);
});

test("a chart renders again only when it is given something else, and may come from the same apply", async ({
  expect,
}) => {
  const files = chartFiles({ "a.yaml": configMapTemplate("a", { random: "randAlpha 20" }) });
  const { declareChart, terraform, kubectl } = await createChartWorkspace(files);
  const copy = 'resource "terraform_data" "copy" {\nprovisioner "local-exec" { command = "cp -r chart late" }\n}';
  const declare = (end, token) =>
    declareChart(
      `chart = "./late"\nvalues = ["a: 1${end}b: 2${end}"]\nrepository_password = "${token}"\ndepends_on = [terraform_data.copy]`,
      copy,
    );
  await declare("\\n", "first-token");
  expect(await terraform.apply()).toContain("The chart ./late is not there yet");
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
  await declare("\\r\\n", "second-token");
  await terraform.emptyPlan();
});
