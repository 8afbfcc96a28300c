import { inject, test } from "vitest";
import { parseJson } from "../../provider/kube/object/json.ts";
import { formatObjects, parseObjects } from "../../provider/kube/parse/objects.ts";
import { createKubectl } from "../support/kubectl.ts";

const HEAD = "apiVersion: a.io/v1\nkind: Thing\nmetadata: {name: a}\n";
const SCALARS =
  `0644 0o644 08 09.5 0x1F -0x1F 0b11 -0b11 1_000 +1 -0 0 00 1e3 1E+3 1.0 1. .5 -.5 +.5 1_0.5 1e400 0x 1__0 _1
  9007199254740993 -9223372036854775808 9223372036854775807 yes Yes YES yEs on y Y n No OFF true TRUE tRue ~ null Null nULL
  2024-01-01 2024-01-01T10:00:00Z 1:30 190:20:30.15 = << 1.2.3 1,000 . - 1e e1 0.1e-2 NaN inf`
    .split(/\s+/)
    .filter((text) => text !== "-");
const BODIES = [
  ...SCALARS.map((text) => `v: ${text}`),
  "v: !!binary aGk=",
  "v: !!str 123",
  "v: !!int '12'",
  "v: !!float 1",
  "v: !custom text",
  "v: !custom {a: 1}",
  "v: {yes: 1, Off: 2, 0644: 3, 1.5: 4, 0x10: 5}",
  "v: {a: 1, a: 2}",
  "b: &b {x: 1, z: 1}\nv: {x: 0, <<: *b, z: 2}",
  "b: &b {x: 1}\nc: &c {x: 2, w: 2}\nv: {<<: [*b, *c]}\nu:\n  <<: *b\n  <<: *c",
  "v: {'<<': {a: 1}}",
  'v: [\n"under-indented"\n]\nw: "two\n  lines"',
  "v: \"\\x41\\u00e9\\t\"\nw: 'it''s'",
  "v: |\n  kept\n\n  --- inside\nw: >-\n  folded\n  text\nx: |+\n  more\n\n",
  "v: {__proto__: {a: 1}, constructor: 2}",
  "v:\nw: ''\nx: []",
];
const CLEAN = `${HEAD}v: |\n  a\n  b\n`;
const FILES = [
  BODIES.map((body) => `${HEAD}${body}\n`).join("---\n"),
  `\uFEFF${CLEAN}`,
  `${CLEAN}---\n${CLEAN}`.replaceAll("\n", "\r\n"),
  CLEAN.replace(/^/gm, "    "),
  `---\n# Source: chart/a.yaml\n--- # note\n${CLEAN}...\n---\n\n---\n${CLEAN}---`,
  CLEAN.trimEnd(),
  '{"apiVersion":"a.io/v1","kind":"Thing","metadata":{"name":"a"},"v":[9007199254740993,"}"]}\n'.repeat(2),
];

async function readByKubectl(text) {
  const args = ["annotate", "--local", "-f", "-", "unused-", "-o", 'jsonpath={@}{"\\n"}'];
  const { stdout } = await createKubectl(inject("cluster")).run(args, { input: text });
  return stdout.split("\n").map((line) => ({ ...parseJson(line), metadata: { name: "a" } }));
}

test.for([...FILES.keys()])(
  "file %i reads as kubectl reads it, and so does its re-encoding",
  async (index, { expect }) => {
    const objects = parseObjects(FILES[index]).map(({ object }) => object);
    expect(objects).toEqual(await readByKubectl(FILES[index]));
    expect(await readByKubectl(formatObjects(objects))).toEqual(objects);
  },
);

test("every scalar stays a string through encode", async ({ expect }) => {
  const object = {
    apiVersion: "a.io/v1",
    kind: "Thing",
    metadata: { name: "a" },
    v: Object.fromEntries(SCALARS.map((text) => [text, text])),
  };
  expect(await readByKubectl(formatObjects([object]))).toEqual([object]);
});
