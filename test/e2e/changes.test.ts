import { test } from "vitest";
import { chartFiles, configMapTemplate, createChartWorkspace, hookTemplate } from "../support/charts.ts";
import { configMap, deployment, job, object } from "../support/objects.ts";
import { flatten } from "../support/terraform.ts";
import { createWorkspace } from "../support/workspace.ts";

const KEPT = `{{ $live := (lookup "v1" "Secret" .Release.Namespace "keys").data | default dict }}
apiVersion: v1
kind: Secret
metadata: { name: keys }
data:
  kept: {{ $live.kept | default (randAlphaNum 20 | b64enc) }}
`;

/** The plan as it is printed, if it takes no more lines than `most`. */
async function planWithin(most, terraform, expect) {
  const { all } = await terraform.run(["plan", "-detailed-exitcode"], [2]);
  expect(all.split("\n").length, all).toBeLessThanOrEqual(most);
  return flatten(all);
}

test("one line of a long file is a short plan, and a refresh names each drifted field", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const file = (level) => Array.from({ length: 500 }, (_, line) => `option${line} = ${line === 40 ? level : "on"}`);
  const objects = (level) => [
    configMap("file", { "app.ini": file(level).join("\n") }),
    deployment("web", {}, { replicas: 0 }),
    configMap("gone"),
  ];
  await declare([...objects("info"), job("migrate", "migrate:1"), configMap("kept")]);
  await terraform.apply();
  await declare([...objects("debug"), job("migrate", "migrate:1"), configMap("kept")]);
  expect(await planWithin(60, terraform, expect)).toMatch(/line 41: .*- option40 = info \+ option40 = debug/);

  await kubectl("scale", "deployment/web", "--replicas=1");
  await kubectl("delete", "configmap/gone");
  expect(await terraform.changedPlan("-refresh-only")).toMatch(
    /configmap\/gone: deleted outside Terraform deployment.apps\/web: spec.replicas: 0 -> 1/,
  );

  const args = 'ignore_fields = ["deployment:spec.replicas"]\nkeep = ["configmap/kept"]';
  await declare([...objects("info"), job("migrate", "migrate:2")], args);
  await terraform.apply();
  expect((await terraform.attributes()).changes).toEqual({
    "configmap/gone": "create (drift: deleted outside Terraform)",
    "configmap/kept": "release: keep selects it",
    "job.batch/migrate": expect.stringMatching(/^update, or recreate.*\n.*image: migrate:1 -> migrate:2$/),
  });
  await terraform.emptyPlan("-refresh=false");
});

test("a chart's plan shows its hooks, and neither a kept password nor a secret of its values", async ({ expect }) => {
  const { declareChart, terraform, kubectl } = await createChartWorkspace(
    chartFiles({
      "keys.yaml": KEPT,
      "migrate.yaml": hookTemplate("migrate", "pre-upgrade"),
      "web.yaml": deployment("web"),
      "settings.yaml": configMapTemplate("settings", {
        "app.yaml": 'printf "db:\\n  password: %s\\n" .Values.password',
        plain: 'printf "connect with %s" .Values.password',
        extra: "dict `text` .Values.text | toYaml",
        word: ".Values.word",
      }),
    }),
  );
  const declare = (round, image) =>
    declareChart(`values = [yamlencode({ password = "swordfish${round}", word = "w${round}", images = { migrate = "${image}" } })]
      set_sensitive = [{ name = "text", value = "open sesame ${round}\\nsecond verse ${round}" }]`);
  await declare(1, "hook:1");
  const outputs = [await terraform.apply()];
  await terraform.emptyPlan("-refresh-only");

  await declare(1, "hook:2");
  outputs.push(await terraform.apply());
  expect((await terraform.attributes()).changes).toEqual({
    "(release)": expect.stringMatching(/^upgrade of \w+\/shop, as revision 2.*\n {2}pre-upgrade: Job\/migrate$/),
    "job.batch/migrate": expect.stringMatching(/^run as a pre-upgrade hook\n.*image: hook:1 -> hook:2$/),
  });
  await declare(2, "hook:2");
  outputs.push(await terraform.apply());
  expect(outputs[2]).toContain("data.word: w1 -> w2");
  expect(outputs.slice(1).join()).not.toMatch(/secret\/keys|Warning/);
  expect(outputs.join()).not.toMatch(/swordfish|sesame|verse/);
  expect((await kubectl.get("configmap/settings")).data["app.yaml"]).toContain("swordfish2");
});

test("a chart that Helm installed plans as any other, also with an unknown value", async ({ expect }) => {
  const labels = { chart: "shop-{{ .Chart.Version }}" };
  const maps = Array.from({ length: 29 }, (_, index) => [`${index}.yaml`, configMap(`c${index}`, {}, { labels })]);
  const { spec } = deployment("db", { image: "db:{{ .Chart.Version }}" }, { replicas: 0 });
  const storage = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: storage }];
  const templates = {
    ...Object.fromEntries(maps),
    "db.yaml": object("apps/v1", "StatefulSet", "db", { spec: { ...spec, serviceName: "db", volumeClaimTemplates } }),
    "role.yaml": configMapTemplate("role", { arn: '.Values.arn | default "none"' }),
  };
  const { declareChart, writeChart, terraform, kubectl, helm, namespace } = await createChartWorkspace(
    chartFiles(templates),
  );
  await helm(["install", "shop", "./chart"]);
  await writeChart(chartFiles({}, {}, "1.1.0"));
  await declareChart();
  await terraform.run(["import", "k8s_chart.test", `${namespace}/shop`]);
  const moved = await planWithin(60, terraform, expect);
  expect(moved).toMatch(
    /\(29 objects\)" = <<-EOT metadata.labels.chart: shop-1.0.0 -> shop-1.1.0.*db:1.0.0 -> db:1.1.0/,
  );
  expect(moved).not.toMatch(/volumeClaimTemplates|inventory/);

  await declareChart(
    'set = [{ name = "arn", value = terraform_data.role.output }]',
    'resource "terraform_data" "role" { input = "arn:role" }',
  );
  const unknown = await planWithin(90, terraform, expect);
  expect(unknown).toContain("configmap/role: data.arn: none -> (known after apply)");
  expect(unknown).not.toContain("inventory");
  await terraform.apply();
  expect((await kubectl.get("configmap/role")).data).toEqual({ arn: "arn:role" });
  await terraform.emptyPlan();
});
