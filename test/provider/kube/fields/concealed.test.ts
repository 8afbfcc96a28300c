import { expect, test } from "vitest";
import { conceal, concealedPathsOf, isConcealed, reveal } from "../../../../provider/kube/fields/concealed.ts";
import { withoutFields } from "../../../../provider/kube/fields/ignored.ts";
import { configMap, deployment, secret } from "../../../support/objects.ts";

const variables = (name, value) => ({
  env: [
    { name: "PLAIN", value: "1" },
    { name, value },
  ],
});

test.for([
  ["a value", (word) => secret("a", { word, plain: "1" })],
  ["a key", (word) => configMap("a", { [word]: "1" })],
  ["an argument", (word) => deployment("a", { args: ["--word", word, word] })],
  ["a variable's value", (word) => deployment("a", variables("WORD", word))],
  ["a variable's name", (word) => deployment("a", variables(word, "1"))],
  ["the length of a list", (word) => deployment("a", { args: word.split("-") })],
  ["a map that only the value brings", (word) => configMap("a", {}, word.includes("-") ? { labels: { word } } : {})],
])("%s is concealed, left unmanaged, and revealed again", ([, render]) => {
  const real = render("open-sesame");
  const stored = conceal(real, render("decoy"));
  expect(JSON.stringify(stored)).not.toContain("sesame");
  const paths = concealedPathsOf(stored);
  expect(isConcealed(withoutFields(stored, paths))).toBe(false);
  expect(withoutFields(stored, paths)).toEqual(withoutFields(real, paths));
  expect(reveal(stored, real)).toEqual(real);
});

test("what does not depend on the value stays, and without a decoy only the identity does", () => {
  const real = configMap("a", { word: "sesame" });
  expect(conceal(real, real)).toEqual(real);
  expect(conceal(real, undefined)).not.toHaveProperty("data");
  expect(reveal(conceal(real, undefined), real)).toEqual(real);
});
