import { readFile, symlink } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import yaml from "js-yaml";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { ASSUMED_CAPABILITIES } from "../../../provider/helm/capabilities.ts";
import { readChart, unpackChart } from "../../../provider/helm/chart.ts";
import { hooksFor } from "../../../provider/helm/hooks.ts";
import { digestOfLocalChart } from "../../../provider/helm/local.ts";
import { isDeterministic, mayRenderWithCluster, renderOffline } from "../../../provider/helm/offline.ts";
import { Helm } from "../../../provider/helm/program.ts";
import { Renderer } from "../../../provider/helm/render.ts";
import { readValues } from "../../../provider/helm/values.ts";
import { HELM_3 } from "../../../scripts/tools.ts";
import { archiveOf, chartFiles, configMapTemplate, HELMS } from "../../support/charts.ts";
import { createFolder, writeFiles } from "../../support/folder.ts";
import { configMap, job, widgetDefinition } from "../../support/objects.ts";

beforeEach(async () => {
  vi.stubEnv("XDG_CACHE_HOME", await createFolder());
  return () => vi.unstubAllEnvs();
});

const SUBCHART = { "charts/crds/Chart.yaml": "apiVersion: v2\nname: crds\nversion: 1.0.0\n" };
const setting = ([name, value, type = "auto"]) => ({ argument: "set", name, value, type });

describe.for(HELMS)("%s", ([, program]) => {
  const helm = new Helm(program, new AbortController().signal);
  async function rendererOf(files, { values = [], settings = [], revision = 1, ...more } = {}) {
    const dir = await createFolder(files);
    const release = { name: "one", namespace: "store", revision, isUpgrade: revision > 1, skipCrds: false };
    const renderer = new Renderer(helm, readChart(dir), {
      ...release,
      ...more,
      values: readValues(values, settings.map(setting)),
    });
    return Object.assign(renderer, { dir });
  }

  test("tells CRDs, objects, hooks and notes apart, and marks the objects as Helm does", async () => {
    const hook = (name, event) => ({ ...job(name), metadata: { name, annotations: { "helm.sh/hook": event } } });
    const templates = {
      "a.yaml": configMapTemplate("a", { revision: ".Release.Revision", upgrade: ".Release.IsUpgrade" }),
      "hooks.yaml": [hook("first", "pre-upgrade"), hook("check", "test")].map((one) => yaml.dump(one)).join("---\n"),
      "NOTES.txt": 'Visit "{{ .Release.Name }}"\n---\nsoon',
    };
    const more = {
      ...SUBCHART,
      "crds/kustomization.yaml": "kind: Kustomization",
      "charts/crds/crds/widgets.json": widgetDefinition("example.com"),
      "charts/crds/templates/b.yaml": configMapTemplate("b", { revision: ".Release.Revision" }),
    };
    const rendering = await renderOffline(await rendererOf(chartFiles(templates, more), { revision: 7 }), {
      kubeVersion: "v1.31.2",
      apiVersions: ["example.com/v1/Widget"],
    });
    const marks = {
      labels: { "app.kubernetes.io/managed-by": "Helm" },
      annotations: { "meta.helm.sh/release-name": "one", "meta.helm.sh/release-namespace": "store" },
    };
    expect(rendering).toEqual({
      crds: [widgetDefinition("example.com")],
      objects: [configMap("b", { revision: "7" }, marks), configMap("a", { revision: "7", upgrade: "true" }, marks)],
      hooks: [hook("first", "pre-upgrade"), hook("check", "test")],
      sources: expect.any(Map),
      notes: 'Visit "one"\n---\nsoon',
      capabilities: { kubeVersion: "v1.31.2", apiVersions: expect.arrayContaining(["example.com/v1/Widget"]) },
    });
  });

  test("gives templates the values, and their types, that Helm's own flags give", async () => {
    const values = ["a: {b: 1, c: [{d: 1}, {d: 2}], gone: 1}\nbig: 12345678\n", '\uFEFFa: {e: yes, f: "\\u0085é"}\r\n'];
    const settings = [
      ["replicas", "12345678"],
      ["huge", "9007199254740993"],
      ["words", "TRUE,more=007,signed=-05,over=99999999999999999999,empty="],
      ["a.c[1].d", "3"],
      ["a.c[3].x[1]", "4"],
      ["ports", "{80,http,1.5}"],
      ["grid[0][1]", "5"],
      ["dropped", "null"],
      ['labels.example\\.com/"a"', "1"],
      ["text", "a\\,b=c\\\\"],
      ["global.port", "8080"],
      ["crds.own", "6"],
      ["tag", "123", "string"],
      ["raw", "{a,b}\\", "literal"],
    ];
    const show = 'printf "%#v" (omit .Values "global" "crds") | cat (printf "%#v" .Values.global.port)';
    const files = chartFiles(
      { "a.yaml": configMapTemplate("a", { values: show }) },
      {
        ...SUBCHART,
        "values.yaml": "dropped: 1\n",
        "charts/crds/templates/b.yaml": configMapTemplate("b", { values: show }),
      },
    );
    const renderer = await rendererOf(files, { values, settings });
    const { objects } = await renderer.offline(ASSUMED_CAPABILITIES, false);

    const dir = await createFolder({ "0.yaml": values[0], "1.yaml": values[1] });
    const flags = settings.map(([name, value, type]) => `--set${type ? `-${type}` : ""}=${name}=${value}`);
    const env = { HOME: dir, KUBECONFIG: join(dir, "none") };
    const { stdout } = await execa(program, ["template", renderer.dir, "-f0.yaml", "-f1.yaml", ...flags], {
      cwd: dir,
      env,
    });
    expect(objects.map(({ data }) => data)).toEqual(yaml.loadAll(stdout).map(({ data }) => data));
    expect(objects[1].data.values).toContain('"replicas":12345678');
  });

  test("forecasts what is random or tells the time as generated", async () => {
    const expressions = {
      fixed: '"same"',
      random: "randAlphaNum 20",
      day: 'now | date "2006-01-02"',
      second: "now | unixEpoch",
    };
    const templates = {
      "a.yaml": configMapTemplate("a", expressions),
      "b.yaml": configMapTemplate("b-{{ randAlpha 20 | lower }}", { fixed: '"same"' }),
      "c.yaml": '{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" "a" "b")) }}{{ fail "lost" }}{{ end }}',
    };
    const { objects } = await renderOffline(
      await rendererOf(chartFiles(templates), { revision: 2 }),
      ASSUMED_CAPABILITIES,
    );
    expect(objects.map(({ data }) => data)).toEqual([
      { fixed: "same", random: "(generated)", day: "(generated)", second: "(generated)" },
    ]);
  });

  test("runs a List that is a hook as one hook, and minds no test", async () => {
    const annotations = { "helm.sh/hook": "pre-delete", "helm.sh/hook-weight": "2" };
    const marked = (name, events) => configMap(name, {}, { annotations: { "helm.sh/hook": events } });
    const list = (metadata, ...items) => yaml.dump({ apiVersion: "v1", kind: "List", metadata, items });
    const templates = {
      "a.yaml": list({ name: "b", annotations }, job("a"), marked("z", "pre-install")),
      "b.yaml": list({}, marked("ordinary", "pre-install")),
      "c.yaml": yaml.dump(marked("both", "pre-install,test")),
      "d.yaml": yaml.dump(marked("back", "post-rollback")),
      "check.yaml": JSON.stringify(marked("check-{{ randAlpha 9 | lower }}", "test-success")),
      "broken.yaml": yaml.dump({ kind: "Pod", metadata: { annotations: { "helm.sh/hook": "test" } } }),
    };
    const renderer = await rendererOf(chartFiles(templates));
    const { objects, hooks } = await renderOffline(renderer, ASSUMED_CAPABILITIES);
    const names = (some) => some.map(({ metadata }) => metadata.name);
    expect(names(objects)).toEqual(["ordinary"]);
    expect(["pre-install", "pre-delete", "post-rollback", "test"].map((one) => names(hooksFor(one, hooks)))).toEqual([
      ["both"],
      ["z", "a"],
      ["back"],
      ["both", "check-(generated)"],
    ]);
    expect(isDeterministic(renderer)).toBe(true);
    const both = JSON.stringify(marked("{{ randAlpha 9 | lower }}", "test, pre-install"));
    expect(isDeterministic(await rendererOf(chartFiles({ "tests/a.yaml": both })))).toBe(false);
  });

  test("gives a post-renderer what Helm 3 gives it, and takes what it prints", async () => {
    const hook = configMap("hook", { image: "old" }, { annotations: { "helm.sh/hook": "pre-install" } });
    const mixed = [job("late"), hook, configMap("early", { image: "old" })];
    const files = chartFiles(
      {
        "a.yaml": mixed.map((one) => yaml.dump(one)).join("---\n"),
        "b.yaml": `# as written\n${configMapTemplate("b", { image: '"old"' })}`,
      },
      { "crds/widgets.json": widgetDefinition("old.example.com") },
    );
    const dir = await createFolder();
    const args = (log) => ["-c", `tee "$0" </dev/stdin | sed 's/old/new/; s/: early/: renamed/'`, join(dir, log)];
    const renderer = await rendererOf(files, { postRenderer: { program: "sh", args: args("ours") } });
    const { objects, hooks, crds, sources } = await renderer.offline(ASSUMED_CAPABILITIES, false);
    const flags = ["--post-renderer=sh", ...args("helms").map((word) => `--post-renderer-args=${word}`)];
    await execa(HELM_3, ["template", renderer.dir, ...flags], { env: { HOME: dir, KUBECONFIG: join(dir, "none") } });
    const given = async (log) => (await readFile(join(dir, log), "utf8")).replace(/\n+/g, "\n");

    expect(await given("ours")).toBe(await given("helms"));
    expect(objects.map(({ metadata, data }) => [metadata.name, data?.image])).toEqual([
      ["renamed", "new"],
      ["b", "new"],
      ["late", undefined],
    ]);
    expect(objects[0].metadata.annotations["meta.helm.sh/release-name"]).toBe("one");
    expect(sources.get("configmap/renamed")).toBe("shop/templates/a.yaml");
    expect([hooks, crds]).toEqual([[hook], [widgetDefinition("old.example.com")]]);
    expect(isDeterministic(renderer)).toBe(false);
  });

  test.for([
    ["absent", [], /postrender: absent failed.*was not found/],
    ["sh", ["-c", "echo no mirror >&2; exit 3"], /exit code 3\): no mirror/],
    ["true", [], /printed nothing/],
    ["echo", ["a: b: c"], /^postrender: .*invalid YAML/],
  ])("says how the post-renderer %s has failed", async ([program, args, message]) => {
    const files = chartFiles({ "a.yaml": configMap("a") });
    const renderer = await rendererOf(files, { postRenderer: { program, args } });
    await expect(renderer.offline(ASSUMED_CAPABILITIES, false)).rejects.toThrow(message);
  });

  test("skips the schemas of a chart and its subcharts, and prints nothing for a missing value", async () => {
    const schema = { required: ["host"] };
    const more = { ...SUBCHART, "values.schema.json": schema, "charts/crds/values.schema.json": schema };
    const files = chartFiles({ "NOTES.txt": "Visit {{ .Values.host }}." }, more);
    const renderer = await rendererOf(files, { skipSchemaValidation: true });
    expect((await renderer.offline(ASSUMED_CAPABILITIES, false)).notes).toBe("Visit .");
  });

  test("looks into a packed subchart", async () => {
    const inner = chartFiles({ "a.yaml": '{{ lookup "a" "b" "" "" | len | fail }}' });
    const renderer = await rendererOf({
      "Chart.yaml": "apiVersion: v2\nname: outer\nversion: 1.0.0",
      "charts/shop-1.0.0.tgz": await archiveOf(inner),
    });
    const error = await renderOffline(renderer, ASSUMED_CAPABILITIES).catch((error) => error);
    expect(error.message).toContain("outer/charts/shop/templates/a.yaml");
    expect(mayRenderWithCluster(renderer, error)).toBe(true);
  });

  test.for([
    [{ "templates/a.yaml": "{{ if }}" }, /parse error at \(shop\/templates\/a.yaml:1\)/, false],
    [{ "templates/a.yaml": '{{ required "Set host" .Values.host }}' }, /templates\/a.yaml:1:3\): Set host$/m, false],
    [{ "templates/NOTES.txt": '{{ fail "Set host" }}' }, /NOTES.txt:1:3\): Set host$/m, false],
    [{ "templates/a.yaml": "a: b: c" }, /YAML parse error on shop\/templates\/a.yaml/, false],
    [{ "templates/a.yaml": "apiVersion: v1\nkind: Pod" }, /shop\/templates\/a.yaml: .*has no metadata.name/, false],
    [{ "values.schema.json": { required: ["host"] }, "templates/a.yaml": "{{/* lookup */}}" }, /schema.*host/s, false],
    [{ "templates/a.yaml": '{{ lookup "v1" "Secret" "a" "b" | len | fail }}' }, /templates\/a.yaml/, true],
    [{ "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\nkubeVersion: <1.30" }, /kubeVersion/, true],
  ])("names the cause of a failure, and knows whether a cluster may cure it: %#", async ([more, cause, isCurable]) => {
    const renderer = await rendererOf(chartFiles({}, more));
    const error = await renderOffline(renderer, ASSUMED_CAPABILITIES).catch((error) => error);
    expect(error.message).toMatch(cause);
    expect(mayRenderWithCluster(renderer, error)).toBe(isCurable);
  });
});

test("reads a folder as Helm packs it, and its digest follows only those files", async () => {
  const helmignore = "# notes\n*.bak\n/top.txt\ndocs/\nci/?.yaml\n";
  const kept = { "files/top.txt": "", "ci/long.yaml": "", "files/docs": "" };
  const dir = await createFolder(chartFiles({ "a.yaml": "" }, { ".helmignore": helmignore, ...kept }));
  await symlink("a.yaml", join(dir, "templates/link.yaml"));
  const digest = digestOfLocalChart(dir);
  await writeFiles(dir, {
    "templates/a.bak": "",
    "templates/.a.swp": "",
    "top.txt": "",
    "docs/a": "",
    "ci/a.yaml": "",
  });

  const out = await createFolder();
  await execa(HELMS[0][1], ["package", dir], { cwd: out, env: { HOME: out } });
  const [chart, packed] = [readChart(dir), readChart(join(out, "shop-1.0.0.tgz"))];
  expect([...chart.files.keys()].sort()).toEqual([...packed.files.keys()].sort());
  expect(chart).toMatchObject({ name: "shop", version: "1.0.0", appVersion: "1.10" });

  await writeFiles(dir, { "terraform.tfstate": "", ".terraform/a": "" });
  expect(digestOfLocalChart(dir)).toBe(digest);
  await writeFiles(dir, { "files/top.txt": "changed" });
  expect(digestOfLocalChart(dir)).not.toBe(digest);
});

test("refuses what is no chart", async () => {
  const whole = await archiveOf(chartFiles({}, { "values.yaml": "a: b\n".repeat(5000) }));
  const other = await archiveOf({ "a.yaml": "" });
  expect(() => unpackChart(Buffer.from("<html>"), "a.tgz")).toThrow("a.tgz is not a chart");
  expect(() => unpackChart(whole.subarray(0, -60), "a.tgz")).toThrow("a.tgz is not a chart");
  expect(() => unpackChart(other, "a.tgz")).toThrow("It has no Chart.yaml");
});
