import { join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { readChart } from "../../provider/helm/chart.ts";
import { isOriginOf } from "../../provider/helm/origin.ts";
import { Helm } from "../../provider/helm/program.ts";
import { newRecord, recordIn, releaseIn, secretOf } from "../../provider/helm/record.ts";
import { Renderer } from "../../provider/helm/render.ts";
import { hasUnrecordedInputs, rendersAsRecorded } from "../../provider/helm/unchanged.ts";
import { readValues } from "../../provider/helm/values.ts";
import { differencesBetween, recordOf } from "../../scripts/compare-chart/records.ts";
import { chartFiles, configMapTemplate, createChartWorkspace, HELMS } from "../support/charts.ts";
import { documents } from "../support/kubectl.ts";
import { configMap } from "../support/objects.ts";

const VALUES = "size: 12345678\nspare: { enabled: false }\nglobal: { region: north }";
const hook = (name, events, more = {}) => configMap(name, {}, { annotations: { "helm.sh/hook": events, ...more } });
const subchart = (name) => ({
  [`charts/${name}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: 1.0.0`,
  [`charts/${name}/values.yaml`]: "port: 1\nexports: { data: { shared: yes } }\nglobal: { own: 1 }",
  [`charts/${name}/templates/a.yaml`]: configMapTemplate("{{ .Chart.Name }}", { port: ".Values.port" }),
});
const FILES = chartFiles(
  {
    "a.yaml": configMapTemplate("settings", { file: '.Files.Get "a.conf"', salt: "randAlpha 20", leaves: "1" }),
    "b.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata: { name: account }",
    "check.yaml": hook("check", "test-success", { "helm.sh/hook-weight": "-3" }),
    "back.yaml": hook("back", "pre-rollback, post-rollback", { "helm.sh/hook-delete-policy": "before-hook-creation" }),
    "list.yaml": { ...hook("all", "pre-delete"), data: undefined, kind: "List", items: [configMap("leaving")] },
    "NOTES.txt": "Size {{ .Values.size }}{{ .Values.absent }}\n",
  },
  {
    "Chart.yaml": `apiVersion: v2
name: shop
version: 1.0.0
appVersion: 1.2
deprecated: true
keywords: [1, shop]
home:
annotations: { licences: 3 }
maintainers: [{ name: Ann, unknown: 1 }]
dependencies:
  - { name: db, alias: store, version: 1.0.0, import-values: [{ child: exports.data, parent: from.db }] }
  - { name: spare, version: 1.0.0, condition: spare.enabled }`,
    "values.yaml": "size: 1\nstore: { port: 2 }\nglobal: { region: south }",
    "values.schema.json": { type: "object" },
    "a.conf": "\uFEFFone",
    ...subchart("db"),
    ...subchart("spare"),
  },
);

test.for(HELMS)("%s takes a record that is written here for one of its own", async ([, program], { expect }) => {
  const { dir, env, namespace, kubeconfig, kubectl, write, writeChart, ...workspace } =
    await createChartWorkspace(FILES);
  const helm = async (...args) => (await workspace.helm(args, program)).stdout;
  const run = async (file, args) => (await execa(file, args, { env, extendEnv: false })).stdout;
  const [values, access] = [readValues([VALUES], []), { KUBECONFIG: kubeconfig }];
  const release = { name: "shop", namespace, revision: 1, isUpgrade: false, values, skipCrds: false };
  const renderer = () =>
    new Renderer(new Helm(program, new AbortController().signal), readChart(join(dir, "chart")), release);
  const recorded = async () => releaseIn(recordIn(await kubectl.get("secret/sh.helm.release.v1.shop.v1")));
  const file = await write("values.yaml", VALUES);
  const helms = [];
  for (const _round of [1, 2]) {
    await helm("install", "shop", "./chart", "--values", file);
    helms.push(await recordOf(run, "shop", namespace), await recorded());
    await helm("uninstall", "shop", "--no-hooks");
  }

  const { chart } = renderer();
  const rendering = await renderer().against(access);
  const record = newRecord({ ...release, ...rendering, status: "deployed", chart, now: new Date() });
  await kubectl("apply", "-f", await write("all.yaml", documents(...rendering.objects, secretOf(record, {}))));
  expect(differencesBetween(helms[0], helms[2], await recordOf(run, "shop", namespace))).toEqual([]);
  expect(hasUnrecordedInputs(renderer())).toBe(true);
  expect(isOriginOf(helms[1].origin, chart, values)).toBe(true);
  expect(await rendersAsRecorded(renderer(), access, helms[1].objects)).toBe(true);

  expect(JSON.parse(await helm("list", "-ojson"))).toMatchObject([{ chart: "shop-1.0.0", status: "deployed" }]);
  expect(await helm("status", "shop")).toContain("Size 1.2345678e+07");
  expect(await helm("get", "metadata", "shop")).toContain("APP_VERSION: 1.2");
  expect(await helm("get", "hooks", "shop")).toContain("# Source: shop/templates/check.yaml");
  expect(JSON.parse(await helm("get", "values", "shop", "--all", "-ojson")).store.port).toBe(2);
  expect(await helm("test", "shop")).toMatch(/TEST SUITE: +check/);

  await writeChart({ "charts/db/templates/a.yaml": configMapTemplate("store", { port: "3" }) });
  expect(await rendersAsRecorded(renderer(), access, helms[1].objects)).toBe(false);
  await writeChart({ "templates/a.yaml": configMapTemplate("settings", { file: "2" }), "templates/b.yaml": "" });
  await helm("upgrade", "shop", "./chart", "--reuse-values");
  expect((await kubectl.get("configmap/settings")).data).toEqual({ file: "2" });
  expect(await kubectl.get("serviceaccount/account")).toBeUndefined();
  await helm("rollback", "shop", "1");
  expect((await kubectl.get("configmap/settings")).data).toEqual(rendering.objects.at(-1).data);
  expect(JSON.parse(await helm("history", "shop", "-ojson")).map(({ description }) => description)).toEqual([
    "Install complete",
    "Upgrade complete",
    "Rollback to 1",
  ]);
  await helm("uninstall", "shop");
  expect(await kubectl.names("configmaps,secrets")).toEqual(["configmap/back", "configmap/check", "configmap/leaving"]);
});
