import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import yaml from "js-yaml";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readDefinitions } from "../../../provider/cli/types/files.ts";
import { parseObjects } from "../../../provider/kube/parse/objects.ts";
import { generateTypes } from "../../../schema/types/generate.ts";
import { ROOT } from "../../../scripts/paths.ts";
import { createFolder, writeFiles } from "../../support/folder.ts";
import { completions, createValidator, typeErrors } from "../../support/typed.ts";

const CORPUS = join(ROOT, "../shared/corpus");

const typed = (kind, fields, apiVersion = "example.com/v1") => ({
  apiVersion,
  kind,
  metadata: { name: "a" },
  ...fields,
});
const widget = (spec) => typed("Widget", { spec: { size: "small", ...spec } });
const box = (holds) => typed("K8sBox", { holds });
const partial = (spec) => ({ apiVersion: "example.com/v1", kind: "Widget", spec });
const xrd = (version, spec) => ({
  apiVersion: `apiextensions.crossplane.io/${version}`,
  kind: "CompositeResourceDefinition",
  metadata: { name: version },
  spec: {
    group: "example.com",
    versions: [
      {
        name: "v1",
        schema: { openAPIV3Schema: { properties: { spec: { properties: { gb: { type: "integer" } } } } } },
      },
    ],
    ...spec,
  },
});
const compositionRef = { name: "aws" };

const VALID = {
  "only what is required and has no default": widget({}),
  "an integer for int-or-string": widget({ port: 80 }),
  "a string for int-or-string": widget({ port: "http" }),
  "null where it is allowed": widget({ note: null }),
  "lists and maps": widget({ tags: ["a"], limits: { cpu: 1 } }),
  "fields that are preserved": widget({ extra: { known: true, other: 1 }, anything: [1] }),
  "fields named like keywords": widget({ keywords: { $ref: "a", id: "a", constructor: "a", "dashed-name": "a" } }),
  "a pattern that only Go reads": widget({ goCode: "ABC" }),
  "another version, by its own schema": typed("Widget", { whatever: 1 }, "example.com/v2beta1"),
  "an embedded resource that is incomplete": box(partial({ port: 80 })),
  "a composite": typed("Cache", { spec: { gb: 1, crossplane: { compositionRef } } }),
  "a legacy composite": typed("XDisk", { spec: { gb: 1, compositionRef } }),
  "a claim": typed("Disk", { spec: { gb: 1, compositionRef, writeConnectionSecretToRef: { name: "a" } } }),
};

/** Each with a word of both tsc's and the validator's message. */
const INVALID = {
  "a misspelt field": [widget({ prot: 80 }), /prot/],
  "a misspelt metadata field": [{ ...widget({}), metadata: { name: "a", lables: {} } }, /lables/],
  "a missing field": [typed("Widget", { spec: {} }), /size/],
  "a value outside an enum": [widget({ size: "huge" }), /huge|allowed values/],
  "a boolean for int-or-string": [widget({ port: true }), /'true'|port must be/],
  "a wrong type in a map": [widget({ limits: { cpu: "1" } }), /'number'|cpu must be/],
  "a misspelt field of an embedded resource": [box(partial({ prot: 80 })), /prot/],
  "a misspelt field, embedded twice": [box(box(partial({ prot: 80 }))), /prot/],
  "a misspelt field of a claim": [typed("Disk", { spec: { gigs: 1 } }), /gigs/],
  "a legacy field on a composite": [typed("Cache", { spec: { compositionRef } }), /compositionRef/],
};

const declaration = (object, type = "AnyResource") =>
  `import type * as t from "./index.js";\nexport const object: t.${type} = ${JSON.stringify(object)};\n`;

async function generateInto(dir, paths) {
  await writeFiles(dir, Object.fromEntries(await generateTypes(await readDefinitions(paths))));
}

describe("types from a CRD and XRDs", () => {
  let dir: string;
  let compilerErrors: string[];
  let validate: ReturnType<typeof createValidator>;
  const errorsIn = (name) => compilerErrors.filter((error) => error.startsWith(`${name}.ts:`)).join("\n");

  beforeAll(async () => {
    dir = await mkdtemp(join(tmpdir(), "k8s-types-"));
    const legacy = xrd("v1", { names: { kind: "XDisk" }, claimNames: { kind: "Disk" } });
    await writeFiles(dir, { "xrds.json": [legacy, xrd("v2", { names: { kind: "Cache" } })] });
    await generateInto(dir, [join(ROOT, "test/fixtures/widgets.yaml"), join(dir, "xrds.json")]);
    const other = declaration(box({ apiVersion: "other.io/v1", kind: "Bucket", spec: {} }), "K8sBox");
    const sources = {
      ...Object.fromEntries(Object.entries(VALID).map(([name, object]) => [`${name}.ts`, declaration(object)])),
      ...Object.fromEntries(Object.entries(INVALID).map(([name, [object]]) => [`${name}.ts`, declaration(object)])),
      "bare.ts": declaration(widget({}), "Widget"),
      "qualified.ts": declaration(typed("Widget", {}, "example.com/v2beta1"), "exampleComV2beta1.Widget"),
      "unmarked.ts": other,
      "marked.ts": other.replace('"Bucket"', '"Bucket" as t.OtherKind'),
    };
    await writeFiles(dir, sources);
    compilerErrors = typeErrors(dir, Object.keys(sources));
    validate = createValidator(dir);
  }, 120_000);
  afterAll(() => rm(dir, { recursive: true, force: true }));

  test.each(Object.entries(VALID))("accept %s", (name, object) => {
    expect([errorsIn(name), validate(object)]).toEqual(["", []]);
  });

  test.each(Object.entries(INVALID))("refuse %s", (name, [object, message]) => {
    expect(errorsIn(name).slice(name.length)).toMatch(message);
    expect(validate(object).join()).toMatch(message);
  });

  test("are plain interfaces that compile, with descriptions, for served versions", () => {
    expect([errorsIn("index"), errorsIn("example.com/v1")]).toEqual(["", ""]);
    expect(readdirSync(join(dir, "example.com"))).toEqual(["v1.ts", "v2beta1.ts"]);
    const module = readFileSync(join(dir, "example.com/v1.ts"), "utf8");
    expect(module).toContain("\nexport interface Widget {\n  apiVersion");
    expect(module).toContain("     * How big the widget is.\n     */\n    size: ");
  });

  test("give the bare name to the stable version", () => {
    expect([errorsIn("bare"), errorsIn("qualified")]).toEqual(["", ""]);
  });

  test("embed a kind without types only if it is marked", () => {
    expect(errorsIn("unmarked")).toContain("OtherKind");
    expect(errorsIn("marked")).toBe("");
  });

  test("complete an embedded resource's kind and fields", () => {
    const editing = (holds) =>
      declaration(box(0), "K8sBox").replace(":0", `: { apiVersion: "example.com/v1", ${holds} }`);
    expect(completions(dir, editing('kind: "|"'))).toEqual(expect.arrayContaining(["Widget", "Disk"]));
    expect(completions(dir, editing('kind: "Widget", spec: { | }'))).toEqual(expect.arrayContaining(["size", "port"]));
  });

  test("have schemas that check bounds and patterns", () => {
    expect(validate(widget({ count: 0, code: "A", tags: [] }))).toEqual([
      '/spec/code must match pattern "^[a-z]+$"',
      "/spec/count must be > 0",
      "/spec/tags must NOT have fewer than 1 items",
    ]);
  });

  test("have schemas that pass other kinds and look inside Lists", () => {
    const other = typed("Bucket", { spec: 1 }, "other.io/v1");
    expect([other, box(other)].flatMap(validate)).toEqual([]);
    expect(validate({ apiVersion: "v1", kind: "List", items: [other, widget({ prot: 1 })] })).toEqual([
      "/items/1/spec must NOT have additional properties prot",
    ]);
  });

  test("have schemas that check a ytt template", () => {
    const template = `#@ load("@ytt:data", "data")
apiVersion: example.com/v1
kind: Widget
metadata: #@ metadata()
spec:
  size: #@ data.values.size
  tags:
    - #@ data.values.tag
  port: #@ data.values.port`;
    expect(validate(yaml.load(template))).toEqual([]);
    expect(validate(yaml.load(template.replace("port:", "prot:"))).join()).toContain("prot");
  });
});

test("every CRD of the corpus compiles, and its types fit the corpus's objects", async ({ skip }) => {
  skip(!existsSync(CORPUS), "../shared/corpus is absent");
  const files = readdirSync(CORPUS, { recursive: true })
    .filter((name) => /(?<!kustomization)\.yaml$/.test(name))
    .map((name) => join(CORPUS, name));
  const objects = files.flatMap((file) => parseObjects(readFileSync(file, "utf8")).map(({ object }) => object));
  const custom = objects.filter(({ apiVersion }) => apiVersion.startsWith("gateway.networking.k8s.io/"));
  const route = custom.find(({ kind }) => kind === "HTTPRoute");
  const misspelt = JSON.parse(JSON.stringify(route).replace("backendRefs", "backendRef"));
  const crdKinds = objects.filter(({ kind }) => kind === "CustomResourceDefinition").map(({ spec }) => spec.names.kind);

  const dir = await createFolder({
    "good.ts": `import type { ${crdKinds} } from "./index.js";\n${declaration(custom, "AnyResource[]")}`,
    "bad.ts": declaration(misspelt),
  });
  await generateInto(dir, files);
  expect(typeErrors(dir, ["good.ts", "bad.ts"])).toEqual([expect.stringMatching(/^bad\.ts: .*backendRef/)]);
  const validate = createValidator(dir);
  expect(custom.flatMap(validate)).toEqual([]);
  expect(validate(misspelt)).toEqual(["/spec/rules/0 must NOT have additional properties backendRef"]);
});
