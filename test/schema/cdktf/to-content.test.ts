import { join } from "node:path";
import {
  App,
  Fn,
  Lazy,
  TerraformLocal,
  TerraformOutput,
  TerraformStack,
  TerraformVariable,
  Testing,
  Token,
} from "cdktf";
import { execa } from "execa";
import { expect, test } from "vitest";
import { toContent } from "../../../schema/cdktf/to-content.ts";
import { tool } from "../../../scripts/tools.ts";
import { createFolder } from "../../support/folder.ts";

const AWKWARD = 'say "hi"\\n\r\n\t\b${HOME} $${x} %{if} %%{ } \\u0041 <&> 1e5 -1.5e+289 é😀 $';

/** Builds objects in a stack, and returns what Terraform makes of their content. */
async function evaluate(build, format = "json") {
  const stack = new TerraformStack(Testing.app(), "test");
  const variable = (name, value) => new TerraformVariable(stack, name, { default: value });
  new TerraformOutput(stack, "content", { value: build(variable, stack), staticId: true });
  const files = format === "json" ? { "main.tf.json": Testing.synth(stack) } : { "main.tf": Testing.synthHcl(stack) };
  const cwd = await createFolder(files);
  const env = { HOME: cwd, CHECKPOINT_DISABLE: "1", TF_VAR_text: AWKWARD };
  const terraform = (...args) => execa(tool("terraform"), args, { cwd, env, extendEnv: false });
  await terraform("apply", "-auto-approve", "-no-color");
  return JSON.parse((await terraform("output", "-raw", "content")).stdout);
}

test.each(["json", "hcl"])("keys and literal values arrive as written, in %s", async (format) => {
  const object = {
    camelCase: AWKWARD,
    [AWKWARD]: [1.5, -2, 1e21, true, null, {}, [], ""],
    for: '"quoted"',
    "a.b/C": "${",
  };
  expect(await evaluate(() => toContent([object, { gone: undefined }]), format)).toEqual([object, {}]);
});

test("tokens keep their types, alone, in text and as keys", async () => {
  const [object] = await evaluate((variable, stack) => {
    const text = variable("text", "").stringValue;
    const number = variable("number", 3).numberValue;
    const map = variable("map", { key: "value" });
    return toContent({
      text,
      number,
      flag: variable("flag", true).booleanValue,
      list: variable("list", ["a", "b"]).listValue,
      numbers: Token.asNumberList(variable("numbers", [1, 2]).value),
      map: Token.asStringMap(map.value),
      any: map.value,
      mixed: `"\${HOME}" $${text}%${number}{ 1-${number}0`,
      [text]: [`${number}`, Token.asString(number)],
      calls: [Fn.upper(Fn.lookup(map.value, "key")), Fn.max([number, 5]), Fn.jsondecode("[1]"), Fn.rawString('"raw"')],
      local: new TerraformLocal(stack, "local", "value").asString,
      lazy: [
        Lazy.stringValue({ produce: () => `"${text}" \${HOME}` }),
        Lazy.anyValue({ produce: () => ({ A: number }) }),
      ],
    });
  });
  expect(object).toEqual({
    text: AWKWARD,
    number: 3,
    flag: true,
    list: ["a", "b"],
    numbers: [1, 2],
    map: { key: "value" },
    any: { key: "value" },
    mixed: `"\${HOME}" $${AWKWARD}%3{ 1-30`,
    [AWKWARD]: ["3", "3"],
    calls: ["VALUE", 5, [1], '"raw"'],
    local: "value",
    lazy: [`"${AWKWARD}" \${HOME}`, { A: 3 }],
  });
});

test("content can be a function's argument", async () => {
  const object = { text: AWKWARD, date: new Date(0) };
  expect(await evaluate(() => Fn.trimspace(toContent(object)))).toEqual([
    { ...object, date: "1970-01-01T00:00:00.000Z" },
  ]);
});

test("a token from another stack becomes a reference to its state", async () => {
  const outdir = await createFolder();
  const app = new App({ outdir });
  const [first, second] = ["first", "second"].map((name) => new TerraformStack(app, name));
  const name = new TerraformVariable(first, "name", {}).stringValue;
  new TerraformOutput(second, "content", { value: toContent({ name }) });
  app.synth();
  const { output } = (await import(join(outdir, "stacks/second/cdk.tf.json"))).default;
  expect(output.content.value).toMatch(/"name" = data\.terraform_remote_state\.[\w.-]+\}/);
});

test.each([
  [() => "kind: Pod", "takes objects, lists of objects or cdk8s charts, not string"],
  [() => [{ spec: { replicas: Number.NaN } }], "objects[0].spec.replicas is NaN"],
  [() => ({ data: new Map() }), "objects[0].data is a Map"],
  [(stack) => ({ owner: stack }), "objects[0].owner is a construct"],
])("refuses what JSON cannot hold: %#", (source, message) => {
  const stack = new TerraformStack(Testing.app(), "test");
  expect(() => {
    new TerraformOutput(stack, "content", { value: toContent(source(stack)) });
    Testing.synth(stack);
  }).toThrow(message);
});
