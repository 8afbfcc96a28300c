import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import yaml from "js-yaml";
import { expect, test } from "vitest";
import { Problem } from "../../../provider/diagnostics.ts";
import { parseSetting } from "../../../provider/helm/set.ts";
import { mergedValues, readValues } from "../../../provider/helm/values.ts";
import { stringify } from "../../../provider/kube/object/json.ts";
import { chartFiles, configMapTemplate, HELMS } from "../../support/charts.ts";
import { createFolder } from "../../support/folder.ts";

const RUNS = { seed: 30, numRuns: 3000 };
const setting = (name, value, type = "auto") => ({ argument: "set", name, value, type });
const textOf = (...parts) => fc.array(fc.constantFrom(...parts), { maxLength: 7 }).map((some) => some.join(""));
const names = textOf("a", "b", "é", "a", ".b", "[0]", "[2]", "\\.", "\\\\", "__proto__", " ", ...".[]=,\\");
const values = textOf("x", "1", "0", "true", "NULL", "a=", ",c=", "{p,1}", "\\,", "😀", "\n", ..."-+.{},=\\ ");

function accepts(one) {
  try {
    return Boolean(readValues([], [one]));
  } catch (error) {
    if (error instanceof Problem) return false;
    throw error;
  }
}

test("any setting is read or refused, and no refusal quotes its value", () => {
  const types = fc.constantFrom("auto", "string", "literal");
  fc.assert(
    fc.property(names, values, values, types, (name, before, after, type) => {
      try {
        readValues(["a: [{b: 1}]"], [setting(name, `${before}hunter2${after}`, type)]);
      } catch (error) {
        expect(error).toBeInstanceOf(Problem);
        expect(error.message).not.toContain("hunter2");
      }
      expect(Object.keys(Object.prototype)).toEqual([]);
    }),
    RUNS,
  );
});

test("any key and any text arrive whole once they are escaped", () => {
  const escaped = (text) => text.replace(/[\\.,=[{}]/g, "\\$&");
  const keys = fc.array(fc.oneof(names.filter(Boolean), fc.string({ minLength: 1 })), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(keys, fc.oneof(values, fc.string({ unit: "grapheme" })), (path, value) => {
      const name = path.map(escaped).join(".");
      expect(parseSetting(setting(name, escaped(value), "string"))).toEqual([{ path, value }]);
      expect(parseSetting(setting(name, value, "literal"))).toEqual([{ path, value }]);
    }),
    RUNS,
  );
});

test("what is accepted means what it means to Helm", async () => {
  const samples = fc.sample(fc.tuple(names, values), { ...RUNS, numRuns: 6000 });
  // Each gets keys of its own. Helm's parser loses the item if a name ends within a list and the value is empty.
  const settings = samples
    .map(([name, value], index) => setting(`k${index}.${name}`, `${value}`.replaceAll(/\b([ac])=/g, `$1${index}=`)))
    .filter((one) => accepts(one) && parseSetting(one).length < 3 && !/[=,\\]$/.test(`=${one.value}`));
  const dir = await createFolder(chartFiles({ "a.yaml": configMapTemplate("a", { all: "toJson .Values | b64enc" }) }));
  const flags = settings.map(({ name, value }) => `--set=${name}=${value}`);
  const env = { HOME: dir, KUBECONFIG: join(dir, "none") };
  const { stdout, stderr } = await execa(HELMS[0][1], ["template", dir, ...flags], { env, reject: false });
  expect(stderr).toBe("");
  expect(settings.length).toBeGreaterThan(500);
  expect(JSON.parse(stringify(mergedValues(readValues([], settings))))).toEqual(
    JSON.parse(String(Buffer.from(yaml.load(stdout).data.all, "base64"))),
  );
});

test.for([
  [[setting(`a${".a".repeat(10_000)}`, "1")], /^set: "(a\.){50}\.\.\." is invalid: It has more than 200 levels/],
  [[setting(`a${"[0]".repeat(10_000)}`, "1", "literal")], /more than 200 levels/],
  [[setting("a", `1,b${".b".repeat(10_000)}=2`)], /more than 200 levels/],
  [[setting(`a${"[65536]".repeat(150)}`, "1")], /leave more than 500,000 items/],
  [Array.from({ length: 4000 }, (_, index) => setting(`a${index}[65536]`, "1")), /leave more than 500,000 items/],
])("refuses settings past a limit: %#", ([settings, message]) => {
  expect(() => readValues([], settings)).toThrow(message);
});

test("takes a value of megabytes, and leaves the values that it assigns into as they were", () => {
  const text = "x".repeat(20_000_000);
  const { documents, settings } = readValues(["a: [{b: 1}]"], [setting("a[0].b", text)]);
  expect(settings.a[0].b === text).toBe(true);
  expect(documents).toEqual([{ a: [{ b: 1 }] }]);
});
