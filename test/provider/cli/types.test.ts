import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { runTypes } from "../../../provider/cli/types.ts";
import { CLI, ROOT } from "../../../scripts/paths.ts";
import { createFolder, writeFiles } from "../../support/folder.ts";

const WIDGETS = join(ROOT, "test/fixtures/widgets.yaml");

const crd = (spec, openAPIV3Schema = { type: "object" }) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "things.other.io" },
  spec: {
    group: "other.io",
    names: { kind: "Thing" },
    versions: [{ name: "v1", schema: { openAPIV3Schema } }],
    ...spec,
  },
});

test("the built command reads directories and standard input", async () => {
  const cwd = await createFolder({ "crds/thing.json": crd(), "crds/kustomization.yaml": "resources: [thing.json]" });
  const { stdout } = await execa(process.execPath, [CLI, "types", "crds", "-", "--out", "out"], {
    cwd,
    inputFile: WIDGETS,
    env: { VERBOSE: "1" },
  });
  expect(stdout).toBe("Wrote 4 kinds: see out/index.ts and out/schemas/index.json");
  expect(readFileSync(join(cwd, "out/index.ts"), "utf8")).toMatch(/\{ Widget \}.*\{ Thing \}/s);
});

test("a second run removes what is stale and keeps the user's files", async () => {
  const dir = await createFolder({ "thing.json": crd() });
  const out = join(dir, "out");
  await runTypes([WIDGETS, "--out", out]);
  await writeFiles(out, { "example.com/mine.ts": "" });
  await runTypes([join(dir, "thing.json"), "--out", out]);
  const paths = ["other.io/v1.ts", "example.com/mine.ts", "example.com/v1.ts", "schemas/example.com"];
  expect(paths.map((path) => existsSync(join(out, path)))).toEqual([true, true, false, false]);
});

test("a file that it did not write is not overwritten", async () => {
  const dir = await createFolder({ "index.ts": "mine" });
  await expect(runTypes([WIDGETS, "--out", dir])).rejects.toThrow("index.ts would be overwritten");
  expect(readFileSync(join(dir, "index.ts"), "utf8")).toBe("mine");
});

test.each([
  [[WIDGETS], "types needs --out"],
  [["--out", "unused"], "types has nothing to read"],
  [[WIDGETS, "--out", "unused", "--context", "a"], "need --cluster"],
  [["--output", "unused"], "Unknown option '--output'"],
  [["gone.yaml", "--out", "unused"], "gone.yaml: cannot be read"],
  [[WIDGETS, "--out", join(WIDGETS, "out")], "cannot be written"],
])("refuses the arguments %j", async (args, message) => {
  await expect(runTypes(args)).rejects.toThrow(message);
});

test.each([
  ["a: [", /in\.yaml: Document 1, line \d: invalid YAML/],
  [{ apiVersion: "v1", kind: "Pod", metadata: { name: "a" } }, "in.yaml: no CRD or XRD found"],
  [
    crd({ versions: [] }),
    "in.yaml: CustomResourceDefinition/things.other.io is invalid: It has no list in spec.versions",
  ],
  [crd({ names: {} }), "It names no kind"],
  [crd({ group: "../up" }), '"../up" is not a valid group'],
  [{ ...crd(), apiVersion: "apiextensions.k8s.io/v1beta1" }, "Expected apiextensions.k8s.io/v1"],
  [
    crd({}, { properties: { spec: { properties: { a: { type: "text" } } } } }),
    'The schema of spec.a has the type "text"',
  ],
  [crd({}, { properties: { spec: null } }), "The schema of spec is not a map"],
  [crd({}, { required: ["spec"], properties: { spec: { required: true } } }), "needs a list for required"],
  [crd({}, { properties: { spec: { $ref: "other.json" } } }), "uses $ref"],
])("refuses bad input and writes nothing: %#", async (content, message) => {
  const dir = await createFolder({ "in.yaml": content });
  await expect(runTypes([join(dir, "in.yaml"), "--out", join(dir, "out")])).rejects.toThrow(message);
  expect(existsSync(join(dir, "out"))).toBe(false);
});
