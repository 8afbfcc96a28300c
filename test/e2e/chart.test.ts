import { test } from "vitest";
import {
  chartFiles,
  configMapTemplate,
  createChartWorkspace,
  createHelmShim,
  HELMS,
  LOGIN,
  startChartRepository,
} from "../support/charts.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, imageOf, service, widget, widgetDefinition } from "../support/objects.ts";

const SECRET = `{{ $live := (lookup "v1" "Secret" .Release.Namespace "keys").data | default dict }}
{{ if and .Release.IsUpgrade (not $live) }}{{ fail "The password is lost" }}{{ end }}
apiVersion: v1
kind: Secret
metadata: { name: keys }
data:
  kept: {{ $live.kept | default (randAlphaNum 20 | b64enc) }}
  fresh: {{ randAlphaNum 20 | b64enc }}
`;

test.for(HELMS)(
  "%s: an upgrade shows fields and keeps passwords, and drift is repaired without helm",
  async ([, program], { expect }) => {
    const files = chartFiles({
      "web.yaml": deployment("web", { image: "web:{{ .Values.tag }}", args: ["--key={{ .Values.key }}"] }),
      "keys.yaml": SECRET,
      "facts.yaml": configMapTemplate("facts", { revision: ".Release.Revision", random: "randAlpha 20" }),
      "NOTES.txt": "Upgrade: {{ .Release.IsUpgrade }}",
    });
    const { declareChart, terraform, kubectl, write, namespace } = await createChartWorkspace(files);
    const shim = await createHelmShim(write, program);
    const declare = (tag) =>
      declareChart(
        `set = [{ name = "tag", value = "${tag}" }]\nset_sensitive = [{ name = "key", value = "hunter2" }]`,
        `provider "k8s" { helm_path = "${shim.path}" }`,
      );
    await declare("20240101");
    const created = await terraform.apply();
    expect(created).toMatch(/image: web:20240101/);
    expect(created).toMatch(/fresh: \(generated\) kept: \(generated\)/);
    expect(created).not.toMatch(/hunter2|Warning/);
    expect((await shim.calls()).join()).not.toMatch(/hunter2|20240101/);
    expect(await terraform.attributes()).toMatchObject({
      chart_version: "1.0.0",
      app_version: "1.10",
      notes: "Upgrade: false",
    });
    expect((await kubectl.get("deployment/web")).metadata).toMatchObject({
      labels: { "app.kubernetes.io/managed-by": "Helm" },
      annotations: { "meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": namespace },
    });
    const first = (await kubectl.get("secret/keys")).data;

    await shim.reset();
    await terraform.emptyPlan();
    await kubectl("set", "image", "deployment/web", "main=edited:1");
    await kubectl("delete", "secret/keys");
    expect(await terraform.apply()).toMatch(/drift: \S+image: edited:1 -> web:20240101/);
    expect((await kubectl.get("secret/keys")).data).toEqual(first);
    expect((await terraform.attributes()).manifests["configmap/facts"]).toContain("(generated)");
    expect(await shim.calls()).toEqual([]);

    await declare("2");
    const upgraded = await terraform.apply();
    expect(upgraded).toMatch(/image: web:20240101 -> web:2/);
    expect(upgraded).toMatch(/will be generated anew.* secret\/keys: fresh /);
    expect(imageOf(await kubectl.get("deployment/web"))).toBe("web:2");
    const second = (await kubectl.get("secret/keys")).data;
    expect([second.kept === first.kept, second.fresh === first.fresh]).toEqual([true, false]);
    expect((await kubectl.get("configmap/facts")).data.revision).toBe("2");
    expect((await terraform.attributes()).notes).toBe("Upgrade: true");
    await terraform.emptyPlan();
    await terraform.destroy();
    expect(await kubectl.names("deployments,secrets,configmaps")).toEqual([]);
  },
);

test("CRDs are upgraded before the chart renders, and are never deleted", async ({ expect }) => {
  const { declareChart, writeChart, terraform, kubectl, namespace } = await createChartWorkspace(chartFiles({}));
  const group = `${namespace}.example.com`;
  const served = (object) =>
    `{{ if .Capabilities.APIVersions.Has "${group}/v1/Widget" }}\n${JSON.stringify(object)}\n{{ end }}`;
  await writeChart({
    "crds/widgets.json": widgetDefinition(group),
    "templates/widget.yaml": served(widget(group, "one")),
    "templates/count.yaml": configMapTemplate("count", { any: `lookup "${group}/v1" "Widget" "" "" | kindOf` }),
  });
  await declareChart();
  expect(await terraform.apply()).toMatch(/differs from what the plan showed.*one: not in the plan's manifests/);
  await terraform.emptyPlan();

  await writeChart({
    "crds/widgets.json": widgetDefinition(group, { size: { type: "integer" }, colour: { type: "string" } }),
    "templates/widget.yaml": served(widget(group, "one", { size: 1, colour: "red" })),
  });
  expect(await terraform.apply()).toMatch(/spec.colour: added red/);
  expect((await kubectl.get(`widget.${group}/one`)).spec).toEqual({ size: 1, colour: "red" });
  await terraform.destroy();
  expect(await kubectl.names(`widgets.${group},configmaps`)).toEqual([]);
  expect(await kubectl.get(`crd/widgets.${group}`)).toBeDefined();
});

test("a chart plans before its cluster exists, and a new name replaces it", async ({ expect }) => {
  const facts = configMapTemplate("{{ .Release.Name }}", { server: ".Capabilities.KubeVersion.Version" });
  const workspace = await createChartWorkspace(chartFiles({ "facts.yaml": facts }), {
    program: "tofu",
    env: { KUBECONFIG: "/absent" },
  });
  const { declareChart, terraform, kubectl, kubeconfig, namespace } = workspace;
  const declare = (name) =>
    declareChart(
      `name = "${name}"\nnamespace = "${namespace}-new"\ncreate_namespace = true`,
      `resource "terraform_data" "cluster" { input = "${kubeconfig}" }
      provider "k8s" { kubeconfig = terraform_data.cluster.output }`,
    );
  await declare("one");
  expect(await terraform.apply()).toMatch(/\+ "configmap\/one" = <<-EOT create/);
  const { gitVersion } = JSON.parse(await kubectl("get", "--raw", "/version"));
  expect((await kubectl.get("configmap/one", "-n", `${namespace}-new`)).data).toEqual({ server: gitVersion });

  await declare("two");
  expect(await terraform.apply()).toContain("1 added, 0 changed, 1 destroyed");
  expect(await kubectl.names("configmaps", "-n", `${namespace}-new`)).toEqual(["configmap/two"]);
  await terraform.destroy();
  expect(await kubectl.get(`namespace/${namespace}-new`)).toBeDefined();
});

test("without a configured cluster, the error says so and does not blame the chart", async ({ expect }) => {
  const workspace = await createChartWorkspace(chartFiles({ "a.yaml": configMap("a") }));
  // Only commands that dial nothing get through, so even a fault here cannot reach kubectl's default address.
  const offline = await createShim(workspace, 'case "$1" in config|version) ;; *) exit 1;; esac');
  await workspace.declareChart('name = "one"', offline.providerBlock);
  const env = { KUBECONFIG: await workspace.write("empty", "") };
  const { all } = await workspace.terraform.run(["plan"], [1], { env });
  expect(all.match(/(?:Error|Warning): .*/g)).toEqual(["Error: No cluster is configured"]);
});

test("a range stays resolved until version changes, and a new version shows as fields", async (context) => {
  const { expect } = context;
  const repository = await startChartRepository(context);
  const publish = (version, more = {}) => {
    const facts = configMapTemplate("{{ .Release.Name }}", { version: ".Chart.Version", word: ".Values.word" });
    return repository.publish(version, chartFiles({ "facts.yaml": facts, ...more }, {}, version));
  };
  const { configure, terraform, kubectl, namespace } = await createChartWorkspace({});
  const declare = (version, word, password = LOGIN.password) =>
    configure(`resource "k8s_chart" "test" {
      for_each            = toset(["a", "b"])
      name                = each.key
      namespace           = "${namespace}"
      repository          = "${repository.url}"
      repository_username = "${LOGIN.username}"
      repository_password = "${password}"
      chart               = "shop"
      version             = "${version}"
      values              = ["word: ${word}"]
    }`);
  await publish("1.0.0", { "old.yaml": configMapTemplate("old-{{ .Release.Name }}", { a: "1" }) });
  await declare("^1", "one");
  await terraform.apply();

  await publish("1.1.0");
  repository.served.length = 0;
  await declare("^1", "two", "rotated");
  await terraform.apply();
  expect((await kubectl.get("configmap/b")).data).toEqual({ version: "1.0.0", word: "two" });
  expect(repository.served).toEqual([]);

  await declare("~1.1", "two");
  const upgraded = await terraform.apply();
  expect(upgraded).toMatch(/~ chart_version += "1.0.0" -> "1.1.0"/);
  expect(upgraded).toMatch(/data\.version: 1\.0\.0 -> 1\.1\.0/);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a", "configmap/b"]);
});

test("a plan names the cause of each failure, and waits for what the same apply may bring", async ({ expect }) => {
  const schema = { properties: { password: { type: "string", pattern: "^\\d+$" } } };
  const files = chartFiles(
    { "a.yaml": configMapTemplate("a", { host: 'required "Set host" .Values.host' }) },
    { "values.schema.json": schema },
  );
  const { declareChart, writeChart, terraform, kubectl, resource } = await createChartWorkspace(files);
  const fails = async (args, more) => {
    await declareChart(args, more);
    return terraform.failedPlan();
  };
  expect(await fails("", 'provider "k8s" { helm_path = "/absent/helm" }')).toMatch(/Cannot start helm.*was not found/);
  await declareChart('chart = "./chart/templates"');
  expect(await terraform.failedApply()).toMatch(/is not there yet.*is not a chart/);
  expect(await fails()).toMatch(/The chart shop cannot be rendered.*templates\/a.yaml:\d+:\d+\): Set host/);
  const refused = await fails(
    'values = [file("chart/mine.yaml")]',
    await writeChart({ "mine.yaml": "password: hunter2" }),
  );
  expect(refused).toMatch(/specifications of the schema.*password.*does not match pattern/);
  expect(refused).not.toContain("hunter2");

  const found = 'lookup "v1" "ConfigMap" .Release.Namespace "site" | dig "data" "host" ""';
  await writeChart({ "templates/a.yaml": configMapTemplate("a", { host: `${found} | required "No site"` }) });
  const site = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "site" }, data: { host: "example.com" } };
  await declareChart("depends_on = [k8s_manifest.site]", await resource("site", [site]));
  expect(await terraform.apply()).toMatch(/changes += \(known after apply\).*are unknown until apply.*No site/);
  expect((await kubectl.get("configmap/a")).data).toEqual({ host: "example.com" });
});

test("a saved plan applies, though the chart's output varies by chance and its values were unknown", async ({
  expect,
}) => {
  // Two renderings agree on each of these half of the time.
  const coins = Object.fromEntries([..."abcdefghijkl"].map((key) => [key, "randInt 0 2"]));
  const files = chartFiles({ "a.yaml": configMapTemplate("a", { ...coins, word: ".Values.word" }) });
  const { declareChart, terraform, kubectl } = await createChartWorkspace(files);
  await declareChart('values = ["word: early"]');
  await terraform.changedPlan("-out=saved");
  await terraform.run(["apply", "saved"]);

  await declareChart(
    "values = [terraform_data.late.output]",
    'resource "terraform_data" "late" { input = "word: late" }',
  );
  await terraform.apply();
  expect((await kubectl.get("configmap/a")).data.word).toBe("late");
  await terraform.emptyPlan();
});

test("a chart follows its cluster to a new name, and rolls a workload whose ConfigMap changes", async ({ expect }) => {
  const files = chartFiles({
    "web.yaml": deployment("web", { envFrom: [{ configMapRef: { name: "settings" } }] }),
    "settings.yaml": configMapTemplate("settings", { word: ".Values.word" }),
  });
  const { declareChart, terraform, kubectl, kubeconfig } = await createChartWorkspace(files, {
    env: { KUBECONFIG: "/absent" },
  });
  const declare = (cluster, word) =>
    declareChart(
      `cluster = "${cluster}"\nvalues = ["word: ${word}"]\nrestart_on_config_change = true`,
      `provider "k8s" { clusters = { ${cluster} = { kubeconfig = "${kubeconfig}" } } }`,
    );
  await declare("east", "one");
  await terraform.apply();
  await declare("west", "two");
  expect(await terraform.apply()).toMatch(/data.word: one -> two.*0 added, 1 changed, 0 destroyed/);
  expect((await kubectl.get("deployment/web")).metadata.generation).toBe(2);
  await terraform.emptyPlan();
});

test("an upgrade applies an object that only lookup brings, though its forecast is the stored rendering", async ({
  expect,
}) => {
  const extra = `{{ if lookup "v1" "ConfigMap" .Release.Namespace "a" }}\n${configMapTemplate("b", { b: "1" })}{{ end }}`;
  const files = chartFiles({ "a.yaml": configMapTemplate("a", { a: "1" }), "b.yaml": extra });
  const { declareChart, terraform, kubectl } = await createChartWorkspace(files);
  await declareChart();
  await terraform.apply();
  await declareChart('values = ["unused: 1"]');
  expect(await terraform.apply()).toMatch(
    /will differ from what the plan shows.*configmap\/b: not in the plan's manifests/,
  );
  await terraform.emptyPlan();
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("overrides, exclude and export reach objects, CRDs and hooks, and outlast a failed upgrade", async ({
  expect,
}) => {
  const hook = configMap("hook", { key: "chart" }, { annotations: { "helm.sh/hook": "pre-install,pre-upgrade" } });
  const { declareChart, writeChart, terraform, kubectl, namespace } = await createChartWorkspace(
    chartFiles({
      "web.yaml": deployment("web", { image: "web:{{ .Values.tag }}" }),
      "service.yaml": service("web"),
      "keys.yaml": SECRET,
      "unwanted.yaml": configMap("unwanted"),
      "hook.yaml": hook,
    }),
  );
  await writeChart({ "crds/widgets.json": widgetDefinition(`${namespace}.example.com`) });
  const declare = (tag, replicas) =>
    declareChart(
      `values = ["tag: ${tag}"]
      exclude = ["configmap/unwanted"]
      overrides = {
        "deployment/web:spec.replicas"                = terraform_data.replicas.output
        "configmap/hook:data.key"                     = "mine"
        "customresourcedefinition:metadata.labels.by" = "me"
      }
      export = { address = "service/web:spec.clusterIP" }
      fail_after = "1s"`,
      `resource "terraform_data" "replicas" { input = ${replicas} }
      output "address" { value = k8s_chart.test.exported.address }`,
    );
  await declare("one", 2);
  expect(await terraform.apply()).toMatch(/deployment.apps\/web: create \(known after apply\).*fresh: \(generated\)/);
  expect((await terraform.outputs()).address).toBe((await kubectl.get("service/web")).spec.clusterIP);
  expect((await kubectl.get("configmaps")).items).toMatchObject([{ data: { key: "mine" } }]);
  expect((await kubectl.get(`crd/widgets.${namespace}.example.com`)).metadata.labels).toEqual({ by: "me" });
  await terraform.emptyPlan();

  await declare("missing", 2);
  expect(await terraform.failedApply()).not.toMatch(/~ (?:address|inventory)/);
  await declare("two", 1);
  await terraform.apply();
  expect((await kubectl.get("deployment/web")).spec).toMatchObject(
    deployment("web", { image: "web:two" }, { replicas: 1 }).spec,
  );
  await terraform.emptyPlan();
  await declareChart('values = ["tag: two"]\nexclude = ["job/typo"]');
  expect(await terraform.failedPlan()).toContain('exclude: "job/typo" matches no object');
});
