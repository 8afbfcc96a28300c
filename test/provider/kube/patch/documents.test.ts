import { expect, test } from "vitest";
import { patchOf, readPatches } from "../../../../provider/kube/patch/documents.ts";
import { fieldsOf } from "../../../../provider/kube/patch/fields.ts";
import { formatPath } from "../../../../provider/kube/patch/path.ts";
import { configMap, object, secret, widget } from "../../../support/objects.ts";

const pod = (spec, metadata = {}) => object("v1", "Pod", "a", { spec }, metadata);
const read = (document) => patchOf([...readPatches(JSON.stringify(document)).values()][0].object);

test.each([
  [configMap("a", { "a.conf": "1", b: null }, { namespace: "n" }), ['value data["a.conf"]', "absence data.b"]],
  [configMap("a", {}), []],
  [secret("a", { a: "1", b: null }), ["absence data.b", "value data.a"]],
  [pod({ containers: [{ name: "a", args: ["x"] }] }), ["value spec.containers[name=a].args"]],
  [
    pod({ containers: [{ name: "a" }, { name: "b", $patch: "delete" }] }),
    ["exist spec.containers[name=a]", "absence spec.containers[name=b]"],
  ],
  [pod({ containers: [{ name: "a" }, { $patch: "replace" }] }), ["value spec.containers"]],
  [pod({ volumes: [{ name: "a", emptyDir: {} }] }), ["exist spec.volumes[name=a].emptyDir"]],
  [pod({ os: { name: "a", $retainKeys: ["name"] } }), ["value spec.os"]],
  [
    pod({ nodeName: "n" }, { finalizers: ["a"], "$deleteFromPrimitiveList/finalizers": ["b"] }),
    ["value metadata.finalizers[a]", "absence metadata.finalizers[b]", "value spec.nodeName"],
  ],
  [widget("a.io", "a", { containers: [{ name: "a" }] }), ["value spec.containers"]],
])("the fields of %j", (document, expected) => {
  expect(fieldsOf(read(document)).map(({ asks, path }) => `${asks} ${formatPath(path)}`)).toEqual(expected);
});

test.each([
  [{ ...pod({}), status: { phase: "Running" } }, "the patch of Pod/a sets status"],
  [pod({}, { annotations: null }), "replaces or removes all annotations"],
  [pod({}, { annotations: { $patch: "replace" } }), "replaces or removes all annotations"],
  [{ ...pod({}), $patch: "delete" }, "replaces or removes all annotations"],
  [widget("a.io", "a", { list: [{ name: "a", $patch: "delete" }] }), "has a directive"],
])("%j is refused", (document, message) => {
  expect(() => read(document)).toThrow(message);
});
