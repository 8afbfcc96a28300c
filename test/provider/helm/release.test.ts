import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { isOriginOf } from "../../../provider/helm/origin.ts";
import { readRelease } from "../../../provider/helm/release.ts";
import { readValues } from "../../../provider/helm/values.ts";
import { documents } from "../../support/kubectl.ts";
import { configMap, object } from "../../support/objects.ts";

const ID = { name: "shop", namespace: "store" };

function revision(version, status, ...objects) {
  const release = btoa(
    gzipSync(JSON.stringify({ ...ID, info: {}, manifest: documents(...objects) })).toString("base64"),
  );
  return object("v1", "Secret", `v${version}`, { data: { release } }, { labels: { version: `${version}`, status } });
}

test("a release holds what its last good revision made, and what failed ones may have added", () => {
  const good = [revision(8, "superseded", configMap("old")), revision(9, "deployed", configMap("a"), configMap("b"))];
  expect(readRelease(good, ID)).toMatchObject({
    revision: 9,
    isSettled: true,
    objects: [configMap("a"), configMap("b")],
  });
  const failed = revision(10, "failed", configMap("b", { key: "new" }), configMap("c"));
  expect(readRelease([failed, ...good], ID)).toMatchObject({
    revision: 10,
    isSettled: false,
    objects: [configMap("a"), configMap("b", { key: "new" }), configMap("c")],
  });
});

test("refuses a release that is uninstalled or damaged", () => {
  expect(() => readRelease([revision(1, "uninstalled")], ID)).toThrow("There is no Helm release shop");
  expect(() => readRelease([{ ...revision(1, "deployed"), data: {} }], ID)).toThrow("Secret/v1 holds no Helm release");
});

test.for([
  [{}, true],
  [{ values: "{ list: [1], size: 2.0 }" }, true],
  [{ values: "{ list: [1], size: '2' }" }, false],
  [{ values: "{ list: [1] }" }, false],
  [{ values: "{ list: [1], size: 2, more: null }" }, false],
  [{ version: "1.0.1" }, false],
  [{ template: "b" }, false],
  [{ defaults: "port: 81" }, false],
])("tells whether a release was made from a chart with %j", ([change, expected]) => {
  const same = { values: "{ size: 2, list: [1] }", version: "1.0.0", template: "a", defaults: "port: 80\nnone: null" };
  const { values, version, template, defaults } = { ...same, ...change };
  const origin = {
    ...{ chart: "shop", version: "1.0.0", templates: { "templates/a.yaml": btoa("a") } },
    ...{ defaults: { port: 80, subchart: {} }, values: { size: 2, list: [1] } },
  };
  const files = new Map([
    ["templates/a.yaml", Buffer.from(template)],
    ["values.yaml", Buffer.from(defaults)],
  ]);
  expect(isOriginOf(origin, { name: "shop", version, files }, readValues([values], []))).toBe(expected);
});
