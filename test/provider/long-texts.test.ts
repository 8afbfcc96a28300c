import { expect, test } from "vitest";
import { keepText, LONG_TEXT, reuseTexts } from "../../provider/long-texts.ts";

const long = (end) => "x".repeat(LONG_TEXT) + end;

test("texts that differ only at an end stay apart, as bytes and as strings", () => {
  const texts = ["", "é", long("a"), long("b"), long("é"), long("😀"), `\uFEFF${long("a")}`];
  expect(texts.map((text) => keepText(Buffer.from(text)))).toEqual(texts);
  expect(texts.map(keepText)).toEqual(texts);
});

test("half a surrogate pair is not taken for the character that replaces it in UTF-8", () => {
  const texts = [long("\ud800"), long("\ufffd"), long("\udc00")];
  expect(texts.map(keepText)).toEqual(texts);
  expect(keepText(Buffer.from(long("\ufffd")))).toBe(long("\ufffd"));
  const parsed = [...texts];
  reuseTexts(parsed);
  expect(parsed).toEqual(texts);
});

test("reusing texts changes no value", () => {
  keepText(long("kept"));
  const json = `{"a":["${long("kept")}","${long("new")}",1,null],"__proto__":"${long("kept")}"}`;
  const parsed = JSON.parse(json);
  reuseTexts(parsed);
  expect(JSON.stringify(parsed)).toBe(json);
});
