import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { parseObjects } from "../../../provider/kube/parse/objects.ts";
import { Unknown } from "../../../provider/plugin/values.ts";
import { createRenderSource } from "../../../provider/resources/render.ts";
import { ROOT } from "../../../scripts/paths.ts";
import { tool } from "../../../scripts/tools.ts";
import { createFolder } from "../../support/folder.ts";

const METRICS_SERVER = join(ROOT, "../shared/corpus/metrics-server");
const UNSET = { source: null, command: null, values: null, content: null, digest: null };

const configMap = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });
const source = (kubectl = tool("kubectl"), signal = new AbortController().signal) =>
  createRenderSource({ kubectlPath: () => kubectl, registries: () => [], stopped: signal });
const read = (config, ...tools) => source(...tools).read({ ...UNSET, ...config });
const objects = async (config) => parseObjects((await read(config)).values.content).map(({ object }) => object);
const names = async (config) => (await objects(config)).map(({ metadata }) => metadata.name);
/** A command that prints a ConfigMap whose `spec` is this expression. */
const printing = (expression) => [
  process.execPath,
  "-e",
  `console.log(JSON.stringify({ ...${JSON.stringify(configMap("out"))}, spec: ${expression} }))`,
];

afterEach(() => vi.unstubAllEnvs());

describe("files", () => {
  test("reads one file, in UTF-8 or UTF-16", async () => {
    const wide = Buffer.from(`\uFEFF${JSON.stringify(configMap("wide"))}`, "utf16le");
    const dir = await createFolder({ "a.txt": configMap("a"), "wide.yaml": wide });
    expect(await names({ source: join(dir, "a.txt") })).toEqual(["a"]);
    expect(await names({ source: join(dir, "wide.yaml") })).toEqual(["wide"]);
  });

  test("reads a directory's own YAML and JSON files in name order", async () => {
    const dir = await createFolder({
      "20.json": configMap("second"),
      "10.yaml": configMap("first"),
      "a.yml": configMap("third"),
      "README.md": "Not a manifest",
      ".lint.yaml": "rules: none",
      "folder.yaml/a.yaml": configMap("nested"),
    });
    expect(await names({ source: dir })).toEqual(["first", "second", "third"]);
  });

  test.each([
    [{ "a.yaml": configMap("a"), "b.yaml": "kind: Pod" }, /\/b\.yaml: Document 1, line 1: .*has no apiVersion/],
    [{ "b.yaml": Buffer.from([0x61, 0xff]) }, /b\.yaml: cannot be read: It is not UTF-8/],
    [{ "nested/a.yaml": configMap("a") }, "no manifests found"],
    [{ "Chart.yaml": "name: web" }, "a Helm chart needs a command"],
    [{ "kustomization.yaml": "resources: [gone.yaml]" }, /kubectl kustomize failed \(exit code 1\).*gone\.yaml/],
  ])("refuses a bad directory: %#", async (files, message) => {
    await expect(read({ source: await createFolder(files) })).rejects.toThrow(message);
  });

  test("names a source that does not exist", async () => {
    await expect(read({ source: "no/such" })).rejects.toThrow("no/such: cannot be read: It does not exist");
  });

  test("builds a kustomization, named by its directory or its file", async () => {
    const dir = await createFolder({
      "kustomization.yaml": "namePrefix: prod-\nresources: [a.yaml]",
      "a.yaml": configMap("a"),
      "unlisted.yaml": configMap("b"),
    });
    expect(await names({ source: dir })).toEqual(["prod-a"]);
    expect(await names({ source: join(dir, "kustomization.yaml") })).toEqual(["prod-a"]);
    await expect(read({ source: dir }, "no-kubectl")).rejects.toThrow("set kubectl_path");
  });

  test("builds metrics-server", async ({ skip }) => {
    skip(!existsSync(METRICS_SERVER), "../shared/corpus is absent");
    const built = await objects({ source: METRICS_SERVER });
    expect(built).toHaveLength(9);
    expect(built.every(({ metadata }) => metadata.labels["k8s-app"] === "metrics-server")).toBe(true);
  });
});

describe("commands", () => {
  test.each([0, '"/dev/stdin"'])("get values on standard input, read as %s", async (input) => {
    const values = { text: 'a "b"\n', list: [1, null, true], long: "x".repeat(200_000) };
    const [object] = await objects({ command: printing(`JSON.parse(fs.readFileSync(${input}))`), values });
    expect(object.spec).toEqual(values);
  });

  test("get an empty map if there are no values", async () => {
    expect((await objects({ command: printing("JSON.parse(fs.readFileSync(0))") }))[0].spec).toEqual({});
  });

  test("keep long integers, and text that Terraform would normalise", async () => {
    const values = { ...configMap("a"), spec: { long: 9007199254740993n, decomposed: "e\u0301" } };
    const { content } = (await read({ command: ["cat"], values })).values;
    expect(parseObjects(content.normalize())[0].object).toEqual(values);
  });

  test("run in the source, or beside it if it is a file", async () => {
    const dir = await realpath(await createFolder({ "main.jsonnet": "" }));
    for (const path of [dir, join(dir, "main.jsonnet")]) {
      expect((await objects({ source: path, command: printing("process.cwd()") }))[0].spec).toBe(dir);
    }
  });

  test("inherit the environment without Terraform's handshake", async () => {
    vi.stubEnv("TF_PLUGIN_MAGIC_COOKIE", "cookie");
    vi.stubEnv("STAGE", "prod");
    const [object] = await objects({ command: printing("[process.env.STAGE, process.env.TF_PLUGIN_MAGIC_COOKIE]") });
    expect(object.spec).toEqual(["prod", null]);
  });

  test("show standard error when they fail, and neither arguments nor output", async () => {
    const command = ["sh", "-c", "echo $0; echo no such chart >&2; exit 3", "hunter2"];
    const { message } = await read({ command }).catch((error) => error);
    expect(message).toBe("The command sh failed (exit code 3): no such chart");
  });

  test("that cannot start say why", async () => {
    const dir = await createFolder({ "render.sh": "" });
    await expect(read({ command: ["helm template"] })).rejects.toThrow(/not found.*No shell splits it/);
    await expect(read({ source: dir, command: ["./render.sh"] })).rejects.toThrow("It is not executable");
  });

  test("end when Terraform stops the provider", async () => {
    const dir = await createFolder();
    const stop = new AbortController();
    const reading = read({ source: dir, command: ["sh", "-c", "touch started; sleep 600"] }, "", stop.signal);
    await vi.waitUntil(() => existsSync(join(dir, "started")), 60_000);
    stop.abort();
    await expect(reading).rejects.toThrow("The command sh failed (cancelled)");
  });

  test("that print nothing give empty content and a warning", async () => {
    expect(await read({ command: ["true"] })).toMatchObject({
      values: { content: "", digest: null },
      diagnostics: [{ severity: "warning", summary: "true: rendered no objects" }],
    });
  });
});

describe("validation", () => {
  test.each([
    [{}, "nothing to render"],
    [{ source: "" }, "source is empty"],
    [{ command: [] }, "command is invalid"],
    [{ command: ["helm", null] }, "command is invalid"],
    [{ source: ".", values: { a: 1 } }, "values needs a command"],
    [{ source: "https://example.com/a.yaml" }, "https:// is not supported"],
    [{ source: "oci://example.com/web" }, "invalid OCI reference"],
    [{ source: "oci://--help/web:1" }, "invalid OCI reference"],
    [{ source: "oci://me:hunter2@example.com/web:1" }, /^(?!.*hunter2).*registries/],
  ])("refuses %j", (config, message) => {
    expect(() => source().validate({ ...UNSET, ...config })).toThrow(message);
  });

  test("accepts what is not known yet", () => {
    for (const config of [{ source: new Unknown() }, { command: new Unknown(), values: { a: 1 } }]) {
      expect(() => source().validate({ ...UNSET, ...config })).not.toThrow();
    }
  });
});
