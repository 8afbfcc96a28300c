import { expect, test } from "vitest";
import { findPrinted } from "../../../provider/kubectl/printed.ts";
import { configMap } from "../../support/objects.ts";

const inNamespace = (name, namespace, data = {}) => configMap(name, data, { namespace });
const [a, b, namesake] = [inNamespace("a", "x"), inNamespace("b", "x", { text: "\n}\n{\n" }), inNamespace("a", "y")];
const twin = inNamespace("a", "x", { other: "content" });
const json = (...values) => values.map((value) => `${JSON.stringify(value, null, 4)}\n`).join("");

test.for([
  ["documents one after another", [a, b, namesake], json(b, namesake), [undefined, b, namesake]],
  ["a List", [a, b], json({ kind: "List", items: [b, a] }), [a, b]],
  ["one object that was sent twice and stored twice", [a, twin], json(a, twin), [a, twin]],
  ["one object that was sent twice and stored once", [a, twin, b], json(a, b), [undefined, undefined, b]],
  ["names", [a, b], "configmap/b\n", [undefined, true]],
  ["the name of one of two namesakes", [a, namesake], "configmap/a\n", [undefined, undefined]],
  ["the names of both", [a, namesake], "configmap/a\nconfigmap/a\n", [true, true]],
  ["a name that may go on", [a], "configmap/a", [undefined]],
  ["a wrapper's greeting", [a], `hello\n${json(a)}`, [a]],
])("reads %s", ([, objects, stdout, expected]) => {
  expect(findPrinted(objects, stdout)).toEqual(expected);
});

test("output that is cut off anywhere yields only whole objects", () => {
  const stdout = json(a, b);
  for (let length = 0; length < stdout.length; length++) {
    const first = length >= json(a).length ? a : undefined;
    expect(findPrinted([a, b], stdout.slice(0, length))).toEqual([first, undefined]);
  }
});
