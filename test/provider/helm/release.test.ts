import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readRelease } from "../../../provider/helm/release.ts";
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
