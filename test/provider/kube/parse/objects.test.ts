import fc from "fast-check";
import { expect, test } from "vitest";
import { Problem } from "../../../../provider/diagnostics.ts";
import { parseJson, stringify } from "../../../../provider/kube/object/json.ts";
import { readContent } from "../../../../provider/kube/parse/declared.ts";
import { formatObjects, parseObjects } from "../../../../provider/kube/parse/objects.ts";

const doc = (name, rest = "") => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${rest}`;
const json = (name) => `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"${name}"}}`;
const PULLED = `Pulled: example.com/charts/web:1.0.0\nDigest: sha256:${"0f".repeat(32)}\n`;
const UNDERSCORE_NOTE = "example.com/web:1.0.0_1 contains an underscore.\n\nOCI tags (see: the spec) have\nno plus.\n";

test.for([
  ["a stream", `${doc("a")}---\n${doc("b")}`],
  ["an indented heredoc", `${doc("a")}---\n${doc("b")}`.replace(/^/gm, "    ")],
  ["joined files that each have a BOM", `\uFEFF${doc("a")}---\n\uFEFF${doc("b")}`],
  ["helm template output", `---\n# Source: a.yaml\n${doc("a")}---\n# Source: empty.yaml\n\n---\n${doc("b")}`],
  ["Helm's report of a pull", `${PULLED}---\n${doc("a")}---\n${doc("b")}`],
  ["the reports of two pulls", `${PULLED}---\n${doc("a")}${PULLED}---\n${doc("b")}`.replaceAll("\n", "\r\n")],
  ["a report with a note on the tag", `${PULLED}${UNDERSCORE_NOTE}---\n${doc("a")}---\n${doc("b")}`],
  ["any indent", `${" ".repeat(100_000)}[${json("a")}, ${json("b")}]`],
  ["a directive", `%YAML 1.1\n---\n${doc("a")}--- ${json("b")}`],
  ["a JSON array", `[${json("a")}, null, ${json("b")}]`],
  [
    "nested Lists",
    `kind: List\nitems:\n- ${json("a")}\n- {kind: List, items: [${json("b")}]}\n- {kind: List, items: null}`,
  ],
  ["a typed list", "apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: a}}, {metadata: {name: b}}]"],
])("reads %s", ([, text]) => {
  expect([...readContent(text).values()].map(({ object }) => object)).toEqual(
    ["a", "b"].map((name) => JSON.parse(json(name))),
  );
});

test("Helm's report stays where it is a value", () => {
  const [{ object }] = parseObjects(doc("a", `data:\n  log: |\n${PULLED.replace(/^(?=.)/gm, "    ")}`));
  expect(object.data.log).toBe(PULLED);
});

const bomb = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`).join("\n");

test.for(
  [
    [`${doc("a")}---\n${doc("b", " x: [")}`, /^Document 2, line 10: invalid YAML/],
    [`${doc("a")}---\n# note\nmetadata: {name: b}`, /^Document 2, line 7: b has no kind/],
    ["apiVersion: v1\nkind: Pod", /Pod has no metadata.name/],
    ["apiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}", /has generateName but no name/],
    [`${doc("a")}---\n${doc("a")}`, /line 6: ConfigMap\/a is declared twice.*document 1, line 1/],
    [doc("{{ .Values.name }}"), /line 4.*unrendered template/],
    [`{{- if .Values.on }}\n${doc("a")}{{- end }}`, /unrendered template/],
    [doc("${NAME}"), /unrendered template in metadata.name/],
    [doc("123"), /needs a string for metadata.name/],
    [`\`\`\`yaml\n${doc("a")}\`\`\``, /Line 1 is a Markdown fence/],
    [doc("a").replace("kind: ", "kind:\u00a0"), /Line 2 has a non-breaking space/],
    [doc("a").replace("ConfigMap", "deployment.apps"), /invalid kind/],
    [doc("a/b"), /invalid metadata.name/],
    [doc("a", "  labels: {version: 1.0}"), /string for metadata.labels.version, not a number/],
    [doc("a", "data: {on: yes}"), /string for data.true, not a boolean/],
    [doc("a", "x: .inf"), /no .inf/],
    ["manifests/app.yaml", /not a Kubernetes object.*file\(\)/],
    [doc("a", `a0: &a0 x\n${bomb}`), /aliases expand past the limit/],
    [doc("a", "x: &x [*x]"), /deeper than the limit/],
    [doc("a", `x: ${"[".repeat(5000)}${"]".repeat(5000)}`), /deeper than the limit/],
    ["[".repeat(100_000), /deeper than the limit/],
    ["{".repeat(100_000), /deeper than the limit/],
    ["{%".repeat(50_000), /invalid YAML/],
    [`${PULLED}---\napiVersion: v1\nkind: Pod`, /^Document 1, line 4: Pod has no metadata.name/],
    ["a: 1\n---\n".repeat(20_001), /too many objects/],
    ["#".repeat(64 * 1024 * 1024 + 1), /too large/],
  ].map(([text, message]) => ({ text, message })),
)("refuses with $message", ({ text, message }) => {
  expect(() => readContent(text)).toThrow(message);
});

test.for(["a: *hunter2", "a: !!int hunter2", "a: !hunter2! b", 'a: "\\qhunter2"', "a: hunter2: b", '{"a": hunter2'])(
  "the error for %s does not quote it",
  (text) => {
    expect(() => parseObjects(doc("a", text))).toThrow(/^(?!.*hunter2).*invalid YAML/s);
  },
);

test("the parser throws nothing but its own error", () => {
  const tokens = [
    "\n",
    "  ",
    "- ",
    ": ",
    "---\n",
    "{",
    "}",
    "[",
    "]",
    ",",
    '"',
    "&a ",
    "*a",
    "<<",
    "!!binary ",
    "!x ",
    "? ",
    "|",
    "#",
    "0x",
    "1",
    "__proto__",
    "items",
    "kind",
    "List",
    "metadata",
    "\0",
    "\ud800",
    doc("a"),
    json("a"),
  ];
  const readsOrRefuses = (parts) => {
    try {
      return readContent(parts.join("")) instanceof Map;
    } catch (error) {
      return error instanceof Problem;
    }
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...tokens), { maxLength: 20 }), readsOrRefuses), {
    seed: 1,
    numRuns: 5000,
  });
});

test("YAML and JSON output read back as the same value", () => {
  const values = fc.oneof(fc.jsonValue({ stringUnit: "grapheme" }), fc.bigInt(2n ** 53n + 1n, 2n ** 63n - 1n));
  fc.assert(
    fc.property(values, (value) => {
      const object = { ...JSON.parse(json("a")), value };
      expect(stringify(parseObjects(formatObjects([object]))[0].object)).toBe(stringify(object));
      expect(stringify(parseJson(stringify(object)))).toBe(stringify(object));
    }),
    { seed: 2, numRuns: 500 },
  );
});
