import { expect, test } from "vitest";
import { readOutput } from "../../../provider/render/output.ts";

const [a, b] = ["a", "b"].map((name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } }));
const read = (value) => readOutput(typeof value === "string" ? value : JSON.stringify(value), "out");

test.each([
  [
    "a YAML stream",
    `---\n# empty\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n${JSON.stringify(b)}`,
  ],
  ["JSON values one after another", `${JSON.stringify(a)}\n${JSON.stringify(b)}`],
  [
    "Helm's report of a pull",
    `Pulled: example.com/web:1.0.0\nDigest: sha256:${"0f".repeat(32)}\n---\n${JSON.stringify([a, b])}`,
  ],
  ["a JSON array", [a, null, [b]]],
  ["a List", { apiVersion: "v1", kind: "List", items: [a, b] }],
  ["a nested map", { app: { settings: a, off: null, none: {} }, more: [{ kind: "List", items: [b] }] }],
  ["a map whose keys are an object's", { kind: a, metadata: b }],
  ["children", { children: [a, b] }],
  ["a hook's whole answer", { status: { ready: 2 }, resyncAfterSeconds: 5, children: { a, b } }],
  ["a map with children among its keys", { children: a, parents: b }],
])("reads %s", (_name, output) => {
  expect(read(output)).toEqual([a, b]);
});

test("keeps an object that has a children field whole", () => {
  expect(read({ ...a, children: [b] })).toEqual([{ ...a, children: [b] }]);
});

test.each([
  [{ app: { a, replicas: 3 } }, "out: Document 1, line 1, at app.replicas: not a Kubernetes object"],
  [{ app: [{ kind: "Service", metadata: { name: "web" } }] }, /at app\[0\]: .*has no apiVersion/],
  [{ web: { metadata: { name: "web" } } }, /at web: .*has no kind/],
  ["Rendering...", "Messages belong on standard error"],
  ["a: [", /^out: Document 1, line \d: invalid YAML/],
])("names the place of a fault in %j", (output, message) => {
  expect(() => read(output)).toThrow(message);
});
