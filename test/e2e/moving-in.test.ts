import { createHash, randomBytes } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync, inflateRawSync } from "node:zlib";
import { inject, test } from "vitest";
import { HELM_RELEASE_ARGUMENTS } from "../../provider/resources/chart/helm-release.ts";
import { moveTyped } from "../../provider/resources/manifest/typed.ts";
import { HELM_MIRROR } from "../../scripts/tools.ts";
import { chartFiles, configMapTemplate, createChartWorkspace, hookTemplate } from "../support/charts.ts";
import { documents } from "../support/kubectl.ts";
import { configMap, deployment, object, service, widget, widgetDefinition } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const moved = (from, to) => `moved {\nfrom = ${from}\nto = ${to}\n}\n`;
const MOVED_RELEASE = moved("helm_release.test", "k8s_chart.test");

/** A workspace that has hashicorp/helm too. */
async function createHelmWorkspace(files) {
  const workspace = await createChartWorkspace(files, { env: { TF_CLI_CONFIG_FILE: "terraformrc" } });
  const { write, namespace, kubeconfig, configure } = workspace;
  const settings = await readFile(inject("env").TF_CLI_CONFIG_FILE, "utf8");
  await write("terraformrc", settings.replace("{\n", `{\nfilesystem_mirror { path = "${HELM_MIRROR}" }\n`));
  const declareRelease = (args) =>
    configure(`provider "helm" { kubernetes = { config_path = "${kubeconfig}" } }
      resource "helm_release" "test" {\nname = "shop"\nnamespace = "${namespace}"\nchart = "./chart"\n${args}\n}`);
  return { ...workspace, declareRelease };
}

/** Some bytes as text, with all that is packed in them: base64, gzip and the members of a zip. */
function unpacked(data, depth = 4) {
  const text = data.toString("latin1");
  if (depth === 0) return text;
  const attempt = (unpack) => {
    try {
      return unpacked(unpack(), depth - 1);
    } catch {
      return "";
    }
  };
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the signature of a zip's member
  const members = [...text.matchAll(/PK\x03\x04/g)].map(({ index }) =>
    attempt(() =>
      inflateRawSync(data.subarray(index + 30 + data.readUInt16LE(index + 26) + data.readUInt16LE(index + 28))),
    ),
  );
  const encoded = (text.match(/[A-Za-z\d+/]{40,}/g) ?? []).map((run) => attempt(() => Buffer.from(run, "base64")));
  return [text, attempt(() => gunzipSync(data)), ...members, ...encoded].join("\n");
}

/** The forms of some secrets that the state, a saved plan, the plan cache or a command's output holds. */
async function tracesOf(secrets, { dir, env }, output = "") {
  const cache = join(env.XDG_CACHE_HOME ?? join(env.HOME, ".cache"), "terraform-provider-k8s", "plans");
  const cached = (await readdir(cache).catch(() => [])).map((name) => join(cache, name));
  const files = [join(dir, "terraform.tfstate"), join(dir, "saved"), ...cached];
  const texts = await Promise.all(
    files.map((file) =>
      readFile(file).then(
        (data) => unpacked(data, 5),
        () => "",
      ),
    ),
  );
  const forms = secrets.flatMap((one) => [one, btoa(one), createHash("sha256").update(one).digest("hex")]);
  return forms.filter((form) => [output, ...texts].some((text) => text.includes(form)));
}

const SECRET_CHART = chartFiles(
  {
    "secret.yaml": `apiVersion: v1\nkind: Secret\nmetadata: { name: db }\ndata: { word: "{{ .Values.word | b64enc }}" }`,
    "settings.yaml": configMapTemplate("settings", { sum: ".Values.word | sha256sum", size: ".Values.size" }),
    "web.yaml": deployment("web", {
      env: [{ name: "GREETING", value: "say {{ .Values.word }}" }],
      image: "{{ .Values.image }}",
    }),
    "upgrade.yaml": hookTemplate("upgrading", "pre-upgrade", { note: "{{ .Values.word }}" }),
    "farewell.yaml": JSON.stringify(
      configMap("farewell", { word: "{{ .Values.word }}" }, { annotations: { "helm.sh/hook": "post-delete" } }),
    ),
    "NOTES.txt": "Welcome.\nSay {{ .Values.word }}.",
  },
  { "values.yaml": "size: 1\nimage: web:1\n" },
);
const WORD = 'variable "word" {\ntype = string\nephemeral = true\n}\n';
const writeOnly = (revision, more = "") =>
  `set_wo = [{ name = "word", value = var.word }]\nset_wo_revision = ${revision}\n${more}`;
const wordsIn = async ({ kubectl }) => {
  const [secret, web] = [await kubectl.get("secret/db"), await kubectl.get("deployment/web")];
  return [atob(secret.data.word), web.spec.template.spec.containers[0].env[0].value.replace("say ", "")];
};

test("set_wo reaches the cluster, and nothing that Terraform stores", async ({ expect }) => {
  const workspace = await createChartWorkspace(SECRET_CHART);
  const { declareChart, terraform, kubectl, startedJobs } = workspace;
  const words = ["planned-apple", "applied-pear", "ignored-plum", "second-grape", "failed-lemon"];
  const word = (index) => `-var=word=${words[index]}`;
  const expectNoTrace = async (output) => expect(await tracesOf(words, workspace, output)).toEqual([]);

  await declareChart(writeOnly(1), WORD);
  const plan = await terraform.changedPlan("-out=saved", word(0));
  await expectNoTrace(plan + (await terraform.apply(word(1), "saved")));
  expect(await wordsIn(workspace)).toEqual([words[1], words[1]]);
  expect((await terraform.attributes()).notes).toMatch(/^Welcome\.\n/);
  // The search does find what is packed in the private state.
  expect(await tracesOf(["farewell"], workspace)).toContain("farewell");
  await kubectl("annotate", "deployment/web", "secret/db", "configmap/settings", "seen=yes");
  await expectNoTrace(await terraform.emptyPlan("-out=saved", word(2)));

  await kubectl("delete", "secret/db");
  await kubectl.patch("configmap/settings", { data: { size: "9" } });
  await expectNoTrace(await terraform.apply(word(2)));
  expect(await wordsIn(workspace)).toEqual([words[1], words[1]]);
  expect((await kubectl.get("configmap/settings")).data.size).toBe("1");
  expect(await startedJobs()).toEqual([]);

  await declareChart(writeOnly(2), WORD);
  await expectNoTrace(await terraform.apply(word(3)));
  expect(await wordsIn(workspace)).toEqual([words[3], words[3]]);

  const failing = 'rollback = true\nfail_after = "1s"\nset = [{ name = "image", value = "web:crash" }]';
  await declareChart(writeOnly(3, failing), WORD);
  await expectNoTrace(await terraform.failedApply(word(4)));
  expect(await wordsIn(workspace)).toEqual([words[3], words[3]]);

  await expectNoTrace(await terraform.destroy(word(2)));
  expect((await kubectl.get("configmap/farewell")).data.word).toBe(words[3]);
});

test("set_wo moves from helm_release, and is repaired from Helm's record", async ({ expect }) => {
  const workspace = await createHelmWorkspace(SECRET_CHART);
  const { declareRelease, declareChart, terraform, kubectl, write, startedJobs } = workspace;
  const [word, flag] = ["moved-cherry", "-var=word=moved-cherry"];
  await write("word.tf", WORD);
  await declareRelease(writeOnly(1, "wait = false"));
  await terraform.apply(flag);
  await declareChart(writeOnly(1, "wait = false"), MOVED_RELEASE);
  expect(await terraform.apply(flag)).toContain("0 added, 0 changed, 0 destroyed");
  expect(await tracesOf([word], workspace)).toEqual([]);

  await kubectl("delete", "secret/db");
  expect(await tracesOf([word], workspace, await terraform.apply("-var=word=another"))).toEqual([]);
  expect(await wordsIn(workspace)).toEqual([word, word]);
  expect(await startedJobs()).toEqual([]);
  await terraform.emptyPlan(flag);
});

test("set_wo is repaired by a new rendering, where the release is too large for a record", async ({ expect }) => {
  const workspace = await createChartWorkspace({
    ...SECRET_CHART,
    "ballast.txt": randomBytes(900_000).toString("hex"),
  });
  const { declareChart, terraform, kubectl, startedJobs } = workspace;
  const [word, flag] = ["large-quince", "-var=word=large-quince"];
  await declareChart(writeOnly(1, "wait = false"), WORD);
  await terraform.apply(flag);
  await kubectl("delete", "secret/db");
  expect(await tracesOf([word], workspace, await terraform.apply(flag))).toEqual([]);
  expect(await wordsIn(workspace)).toEqual([word, word]);
  expect(await terraform.destroy(flag)).toContain("has had no delete hook");
  expect([await startedJobs(), await kubectl.names("configmaps,secrets")]).toEqual([[], []]);
});

test("a move keeps helm_release's settings, warns of those that are lost, and sees an edited subchart", async ({
  expect,
}) => {
  const subchart = (text) => ({ "charts/part/templates/part.yaml": configMapTemplate("part", { text: `"${text}"` }) });
  const workspace = await createHelmWorkspace({
    ...chartFiles({
      "settings.yaml": configMapTemplate("settings", { from: '"upstream"', salt: "randAlpha 20" }),
      "misplaced.yaml": deployment("web", { securityContext: { fsGroup: 1 } }),
      "delete.yaml": hookTemplate("leaving", "pre-delete"),
    }),
    "charts/part/Chart.yaml": "apiVersion: v2\nname: part\nversion: 1.0.0\n",
    ...subchart("first"),
  });
  const { declareRelease, declareChart, writeChart, terraform, kubectl, helm, startedJobs } = workspace;
  const same = 'postrender = { binary_path = "sed", args = ["s/upstream/mirror/"] }\nmax_history = 3\n';
  await declareRelease(`${same}disable_webhooks = true\natomic = true`);
  await terraform.apply();
  const { data } = await kubectl.get("configmap/settings");

  await declareChart("", MOVED_RELEASE);
  const lossy = await terraform.changedPlan();
  expect(lossy).toMatch(/atomic: .* disable_webhooks: .* Set disable_hooks\. max_history: .* postrender: /);
  expect(lossy).toContain("upstream");

  await declareChart(`${same}disable_hooks = true\nrollback = true`, MOVED_RELEASE);
  const output = await terraform.apply();
  expect(output).toContain("0 added, 0 changed, 0 destroyed");
  expect(output).not.toContain("have no match");
  expect((await kubectl.get("configmap/settings")).data).toEqual(data);

  await writeChart(subchart("edited"));
  await terraform.apply();
  expect((await kubectl.get("configmap/part")).data.text).toBe("edited");
  expect((await kubectl.get("configmap/settings")).data.from).toBe("mirror");
  const history = JSON.parse((await helm(["history", "shop", "-o", "json"])).stdout);
  expect(history.map(({ status }) => status)).toEqual(["superseded", "deployed"]);
  await terraform.destroy();
  expect(await startedJobs()).toEqual([]);
});

test("after a move, an upgrade drops a key: server-side, and after a failed pre hook", async ({ expect }) => {
  const version = (data, more = {}) => ({ "settings.yaml": JSON.stringify(configMap("settings", data)), ...more });
  const workspace = await createHelmWorkspace(chartFiles(version({ size: "1", leaves: "1" })));
  const { declareRelease, declareChart, writeChart, terraform, kubectl } = workspace;
  await declareRelease("wait = false");
  await terraform.apply();
  await writeChart(
    chartFiles(version({ size: "2" }, { "hook.yaml": hookTemplate("check", "pre-upgrade") }), {}, "2.0.0"),
  );
  await declareRelease('wait = false\nset = [{ name = "images.check", value = "hook:crash" }]');
  await terraform.failedApply();

  await declareChart("server_side = true\nwait = false", MOVED_RELEASE);
  await terraform.apply();
  expect((await kubectl.get("configmap/settings")).data).toEqual({ size: "2" });
  await terraform.emptyPlan();
});

test("the tables of helm_release's arguments and of typed resources are complete", async ({ expect }) => {
  const { configure, terraform } = await createHelmWorkspace({});
  await configure('provider "helm" {}\nprovider "kubernetes" {}');
  const schemas = JSON.parse((await terraform.run(["providers", "schema", "-json"])).stdout).provider_schemas;
  const resourcesOf = (name) => schemas[`registry.terraform.io/hashicorp/${name}`].resource_schemas;

  const attributes = Object.entries(resourcesOf("helm").helm_release.block.attributes);
  const names = attributes.flatMap(([name, { optional, required }]) => (optional || required ? name : []));
  const guide = await readFile(new URL("../../docs/guides/migrating.md", import.meta.url), "utf8");
  const rows = guide.split("| `helm_release` | `k8s_chart` |\n|---|---|\n")[1].split("\n\n")[0].split("\n");
  const openings = { "the same": "Same", "not needed": "Not needed", "not offered": "Not offered" };
  expect(Object.keys(HELM_RELEASE_ARGUMENTS)).toEqual(names);
  expect(rows).toEqual(
    Object.entries(HELM_RELEASE_ARGUMENTS).map(([name, { fate, to }]) =>
      expect.stringContaining(`| \`${name}\` | ${openings[fate] ?? `\`${to}`}`),
    ),
  );

  const outcomeOf = (type) => {
    try {
      return moveTyped(type, { metadata: [{ name: "a" }] })?.values.inventory[0].kind.toLowerCase();
    } catch (error) {
      return error.detail.includes("k8s_patch") ? "a patch" : "a request";
    }
  };
  for (const [type, { block }] of Object.entries(resourcesOf("kubernetes"))) {
    if (type === "kubernetes_manifest") continue;
    const kind = type.replace(/^kubernetes_(?:default_)?|_v\d\w*$/g, "").replaceAll("_", "");
    const expected = block.attributes.field_manager ? "a patch" : kind.endsWith("request") ? "a request" : kind;
    expect(outcomeOf(type), type).toBe(expected);
  }
});

test("typed resources of hashicorp/kubernetes move with a plan that changes nothing", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl, namespace, kubeconfig } = workspace;
  const metadata = (name) => `metadata {\nname = "${name}"\nnamespace = "${namespace}"\n}`;
  const labels = `resource "kubernetes_labels" "team" {
    api_version = "v1"\nkind = "ConfigMap"\n${metadata("settings")}\nlabels = { team = "a" }
    depends_on = [kubernetes_config_map_v1.settings]\n}`;
  const provider = `provider "kubernetes" { config_path = "${kubeconfig}" }\n`;
  await configure(`${provider}${labels}
    resource "kubernetes_config_map_v1" "settings" {\n${metadata("settings")}\ndata = { stays = "1", leaves = "2" }\n}
    resource "kubernetes_secret_v1" "db" {\n${metadata("db")}\ndata_wo = { word = "typed-melon" }\ndata_wo_revision = 1\n}
    resource "kubernetes_service" "web" {\n${metadata("web")}\nspec {\nselector = { app = "web" }\nport { port = 80 }\n}\n}
    resource "kubernetes_deployment" "web" {\n${metadata("web")}\nwait_for_rollout = false
      spec {
        replicas = 2
        selector { match_labels = { app = "web" } }
        template {
          metadata { labels = { app = "web" } }
          spec {
            container {
              name  = "main"
              image = "web:1"
              port { container_port = 80 }
              volume_mount {\nname = "settings"\nmount_path = "/etc/web"\n}
              env_from {\nconfig_map_ref { name = "settings" }\n}
            }
            volume {\nname = "settings"\nconfig_map { name = "settings" }\n}
          }
        }
      }
    }`);
  await terraform.apply();
  const container = {
    name: "main",
    image: "web:1",
    ports: [{ containerPort: 80 }],
    volumeMounts: [{ name: "settings", mountPath: "/etc/web" }],
    envFrom: [{ configMapRef: { name: "settings" } }],
  };
  const pod = { containers: [container], volumes: [{ name: "settings", configMap: { name: "settings" } }] };
  const app = { app: "web" };
  const web = { replicas: 2, selector: { matchLabels: app }, template: { metadata: { labels: app }, spec: pod } };
  const named = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: "web" }, spec });
  const declare = async (data, more, args = "") =>
    configure(
      [
        await resource("settings", [configMap("settings", data)]),
        await resource("service", [named("v1", "Service", { selector: app, ports: [{ port: 80 }] })]),
        await resource("web", [named("apps/v1", "Deployment", web)], args),
        `resource "k8s_manifest" "db" {\ncontent_wo = file("db.yaml")\n}\n`,
        moved("kubernetes_config_map_v1.settings", "k8s_manifest.settings"),
        moved("kubernetes_secret_v1.db", "k8s_manifest.db"),
        moved("kubernetes_service.web", "k8s_manifest.service"),
        moved("kubernetes_deployment.web", "k8s_manifest.web"),
        provider + more,
      ].join(""),
    );
  await workspace.write("db.yaml", documents({ ...object("v1", "Secret", "db"), stringData: { word: "typed-melon" } }));
  const specs = () =>
    kubectl(
      "get",
      "deployment/web",
      "service/web",
      "secret/db",
      "-o",
      "jsonpath={..uid}{.items[*].spec}{.items[*].data}",
    );
  const before = await specs();

  await declare(
    { stays: "1", leaves: "2" },
    (await resource("team", [])) + moved("kubernetes_labels.team", "k8s_manifest.team"),
  );
  expect(await terraform.failedPlan()).toContain("Write the same fields with a k8s_patch");
  const forgotten = "removed {\nfrom = kubernetes_labels.team\nlifecycle { destroy = false }\n}";
  await declare({ stays: "1", leaves: "2" }, forgotten);
  // Only the write-only content is sent.
  expect(await terraform.changedPlan("-out=saved")).toContain("0 to add, 1 to change, 0 to destroy");
  await terraform.apply("saved");
  expect(await tracesOf(["typed-melon"], workspace)).toEqual([]);

  await declare({ stays: "1" }, "", 'keep = ["deployment"]');
  expect(await terraform.apply()).toContain("data.leaves");
  expect(await specs()).toBe(before);
  const settings = await kubectl.get("configmap/settings");
  expect([settings.data, settings.metadata.labels.team]).toEqual([{ stays: "1" }, "a"]);
});

test("what others have written stays on objects that were applied server-side", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const web = deployment("web");
  delete web.spec.replicas;
  const objects = [
    web,
    service("web"),
    object("v1", "Secret", "empty"),
    { ...object("v1", "Secret", "typed"), type: "Opaque" },
  ];
  await kubectl.run(["apply", "--server-side", "--field-manager=argocd-controller", "-f", "-"], {
    input: `---\n${documents(...objects)}`,
  });
  await kubectl("scale", "deployment/web", "--replicas=3");
  for (const name of ["secret/empty", "secret/typed"]) await kubectl.patch(name, { data: { key: btoa("theirs") } });

  const block = 'import {\nto = k8s_manifest.test\nid = "deployment/web;service/web;secret/empty;secret/typed"\n}';
  await declare(objects, "", block);
  expect(await terraform.changedPlan()).toContain("1 to import, 0 to add, 0 to change");
  await declare([...objects, configMap("new")], "", block);
  expect(await terraform.apply()).not.toMatch(/revisionHistoryLimit|dnsPolicy|sessionAffinity|replicas/);
  expect((await kubectl.get("deployment/web")).spec.replicas).toBe(3);
  expect(await kubectl("get", "secrets", "-o", "jsonpath={.items[*].data.key}")).toBe(
    `${btoa("theirs")} ${btoa("theirs")}`,
  );
});

test("a CRD drops a field that its objects hold only with allow_prune", async ({ expect }) => {
  const { configure, resource, terraform, kubectl, namespace } = await createWorkspace();
  const group = `${namespace}.example.com`;
  const fields = { color: { type: "string" }, unused: { type: "string" }, size: { type: "integer", default: 1 } };
  const crd = (...names) => widgetDefinition(group, Object.fromEntries(names.map((name) => [name, fields[name]])));
  const declare = async (names, args) => configure(await resource("test", [crd(...names)], args));
  await declare(["color", "unused", "size"]);
  await terraform.apply();
  await kubectl.create(widget(group, "plain", {}));
  await declare(["unused"]);
  await terraform.changedPlan("-out=saved");

  await kubectl.create(widget(group, "red", { color: "red" }));
  const refusal = new RegExp(
    `spec.color: Widget/${namespace}/red Take .* allow_prune = \\["customresourcedefinition/widgets`,
  );
  expect(await terraform.failedApply("saved")).toMatch(refusal);
  expect(await terraform.failedPlan()).toMatch(refusal);
  await declare(["color"]);
  await terraform.apply();
  expect((await kubectl.get(`widgets.${group}/red`)).spec.color).toBe("red");
  await declare(["unused"], `allow_prune = ["customresourcedefinition/widgets.${group}"]`);
  await terraform.apply();
  expect(JSON.stringify((await kubectl.get(`crd/widgets.${group}`)).spec)).not.toContain("color");
});
