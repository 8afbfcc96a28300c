import { test } from "vitest";
import { chartFiles, configMapTemplate, createChartWorkspace, hookTemplate } from "../support/charts.ts";
import { claim, object } from "../support/objects.ts";

const weight = (value) => ({ "helm.sh/hook-weight": value });
const policy = (value) => ({ "helm.sh/hook-delete-policy": value });
const settings = configMapTemplate("settings", { word: '.Values.word | default "one"' });
const crashing = (name, word = "one") =>
  `values = [jsonencode({ word = "${word}", images = { ${name} = "hook:crash" } })]`;

test("hooks run by event, weight and policy, and a repair runs none", async ({ expect }) => {
  const onUpgrade = { annotations: { "helm.sh/hook": "pre-install,pre-upgrade" } };
  const account = object(
    "v1",
    "ServiceAccount",
    "hooks",
    {},
    { annotations: { ...onUpgrade.annotations, ...weight("-5"), ...policy("hook-succeeded") } },
  );
  const { declareChart, terraform, kubectl, startedJobs } = await createChartWorkspace(
    chartFiles({
      "settings.yaml": settings,
      "account.yaml": account,
      "data.yaml": { ...claim("data"), metadata: { name: "data", ...onUpgrade } },
      "a.yaml": hookTemplate("second", "pre-install,pre-upgrade", weight("10")),
      "b.yaml": hookTemplate("first", "pre-install", { ...weight("9"), ...policy("hook-succeeded") }),
      "c.yaml": hookTemplate("after", "post-install,post-upgrade", {}, { ttlSecondsAfterFinished: 0 }),
      "d.yaml": hookTemplate("leaving", "pre-delete", policy("hook-succeeded")),
      "e.yaml": hookTemplate("left", "post-delete"),
      "f.yaml": hookTemplate("check", "test"),
    }),
  );
  await declareChart("wait = false");
  expect(await terraform.apply()).toMatch(
    /will run hooks.*Account\/hooks.*Job\/first, Job\/second post-install: Job\/after/,
  );
  const [second, made] = [await kubectl.get("job/second"), await kubectl.get("configmap/settings")];
  expect(Number(second.metadata.resourceVersion)).toBeLessThan(Number(made.metadata.resourceVersion));
  expect(second.status.succeeded).toBe(1);
  expect(await kubectl.names("jobs,serviceaccounts")).toEqual(["job.batch/second", "serviceaccount/default"]);
  const data = await kubectl.uid("pvc/data");

  await kubectl("delete", "configmap/settings");
  expect(await terraform.apply()).not.toContain("hooks");
  await declareChart('values = ["word: two"]');
  await terraform.apply();
  expect(await kubectl.uid("pvc/data")).toBe(data);
  expect(await terraform.destroy()).toMatch(/pre-delete: Job\/leaving post-delete: Job\/left/);
  expect(await startedJobs()).toEqual(["first", "second", "after", "second", "after", "leaving", "left"]);
  expect(await kubectl.names("jobs,configmaps")).toEqual(["job.batch/left", "job.batch/second"]);
});

test("a failed hook stops the release, and trying again loses nothing", async ({ expect }) => {
  const { declareChart, terraform, kubectl, startedJobs } = await createChartWorkspace(
    chartFiles({
      "settings.yaml": settings,
      "a.yaml": hookTemplate("before", "pre-install,pre-upgrade", policy("hook-succeeded")),
      "b.yaml": hookTemplate("after", "post-install,post-upgrade", policy("hook-failed")),
      "c.yaml": hookTemplate("leaving", "pre-delete"),
    }),
  );
  const word = async () => (await kubectl.get("configmap/settings"))?.data.word;
  await declareChart(crashing("before"));
  expect(await terraform.failedApply()).toMatch(/The pre-install hook Job\/\w+\/before failed/);
  expect(await kubectl.names("jobs,configmaps")).toEqual(["job.batch/before"]);

  await declareChart(crashing("after"));
  expect(await terraform.failedApply()).toMatch(/The post-install hook Job\/\w+\/after failed/);
  expect(await kubectl.names("jobs")).toEqual([]);
  const uid = await kubectl.uid("configmap/settings");
  await declareChart();
  await terraform.apply();
  expect(await kubectl.uid("configmap/settings")).toBe(uid);
  expect(await startedJobs()).toEqual(["before", "before", "after", "before", "after"]);

  await declareChart(crashing("before", "two"));
  await terraform.failedApply();
  expect(await word()).toBe("one");
  await declareChart();
  await terraform.emptyPlan();

  await declareChart(`${crashing("after", "two")}\nrollback = true`);
  expect(await terraform.failedApply()).toMatch(/post-upgrade hook.*was rolled back/);
  await declareChart("rollback = true");
  await terraform.emptyPlan();

  await declareChart(crashing("after", "two"));
  await terraform.failedApply();
  expect(await word()).toBe("two");
  await declareChart();
  expect(await terraform.changedPlan()).toMatch(/upgrade of .* will run hooks.*data.word: two -> one/);
});

test("a tainted chart runs its delete hooks too, and one that fails keeps the objects until it is excluded", async ({
  expect,
}) => {
  const files = chartFiles({ "settings.yaml": settings, "a.yaml": hookTemplate("leaving", "pre-delete") });
  const { declareChart, terraform, kubectl, startedJobs } = await createChartWorkspace(files);
  await declareChart();
  await terraform.apply();
  // Terraform gives the delete of a tainted resource no private state.
  await terraform.run(["taint", "k8s_chart.test"]);
  await terraform.apply();
  await declareChart(`${crashing("leaving")}\nname = "other"`);
  await terraform.apply();
  expect(await startedJobs()).toEqual(["leaving", "leaving"]);

  expect(await terraform.failedDestroy()).toMatch(/The pre-delete hook Job\/\w+\/leaving failed/);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/settings"]);

  await declareChart(`${crashing("leaving")}\nname = "other"\nexclude = ["job/leaving"]`);
  await terraform.apply();
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});
