import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { refuseChangedLiterals } from "../../../provider/helm/literals.ts";
import { readOutput, withOwnership } from "../../../provider/helm/objects.ts";
import { isOriginOf } from "../../../provider/helm/origin.ts";
import {
  asRollback,
  fitsInSecret,
  newRecord,
  recordIn,
  releaseIn,
  secretOf,
  withStatus,
} from "../../../provider/helm/record.ts";
import { readValues } from "../../../provider/helm/values.ts";
import { configMap, job } from "../../support/objects.ts";

const ID = { name: "shop", namespace: "store" };
const FILES = {
  "Chart.yaml":
    "name: shop\nversion: 1.0.0\ndependencies: [{ name: db, condition: db.enabled }, { name: spare, tags: [x] }]",
  "values.yaml": "port: 80\nnone: null\ntags: { x: false }",
  "templates/a.yaml": '{{ .Files.Get "a.conf" }}',
  "a.conf": "one",
  "charts/db/Chart.yaml": "name: db",
  "charts/db/values.yaml": "size: 1",
  "charts/spare/Chart.yaml": "name: spare",
  "charts/spare/values.yaml": "size: 1",
};
const VALUES = "{ size: 2, list: [1] }";

function chartOf(files, more = {}) {
  const present = Object.entries(files).filter(([, data]) => data !== undefined);
  const buffers = new Map(present.map(([path, data]) => [path, Buffer.from(data)]));
  return { name: "shop", version: "1.0.0", appVersion: "", files: buffers, ...more };
}

const recordOf = (more = {}) =>
  newRecord({
    ...{ ...ID, revision: 1, status: "pending-install", chart: chartOf(FILES), values: readValues([VALUES], []) },
    ...{ objects: [], hooks: [], sources: new Map(), notes: "Hello", now: new Date(0), ...more },
  });

test("a Secret gives back the objects and hooks that were recorded, in Helm's order", () => {
  const objects = [job("late"), configMap("early", { yes: "no", é: "012" })].map((one) => withOwnership(one, ID));
  const metadata = { name: "all", annotations: { "helm.sh/hook": "pre-delete" } };
  const { hooks } = readOutput(JSON.stringify({ kind: "List", metadata, items: [job("a"), configMap("b")] }), "");
  const record = recordOf({ objects, hooks, sources: new Map([["configmap/early", "shop/templates/a.yaml"]]) });
  expect(record.manifest).toMatch(/^---\n# Source: shop\/templates\/a.yaml\napiVersion: v1\nkind: ConfigMap\n/);
  expect(record.hooks).toMatchObject([{ name: "all", kind: "List", events: ["pre-delete"] }]);
  const secret = secretOf(record, { by: "us" });
  expect(secret.metadata.labels).toEqual({
    by: "us",
    name: "shop",
    owner: "helm",
    status: "pending-install",
    version: "1",
  });
  expect(releaseIn(recordIn(secret))).toMatchObject({ objects: objects.toReversed(), hooks, notes: "Hello" });
});

test("describes each status as Helm does", () => {
  const deployed = withStatus(recordOf(), "deployed");
  const records = [
    deployed,
    withStatus(deployed, "superseded"),
    recordOf({ revision: 2, status: "deployed" }),
    withStatus(recordOf(), "failed", "No room"),
    withStatus(asRollback(deployed, 3, new Date()), "deployed"),
  ];
  expect(records.map(({ version, info }) => `${version} ${info.status}: ${info.description}`)).toEqual([
    "1 deployed: Install complete",
    "1 superseded: Install complete",
    "2 deployed: Upgrade complete",
    "1 failed: No room",
    "3 deployed: Rollback to 1",
  ]);
});

test("knows what a Secret can hold", () => {
  const fits = (bytes) => fitsInSecret(secretOf(recordOf({ chart: chartOf({ ...FILES, a: randomBytes(bytes) }) }), {}));
  expect([fits(750_000), fits(800_000)]).toEqual([true, false]);
});

test.for([
  [{}, true],
  [{ values: "{ list: [1], size: 2.0 }" }, true],
  [{ values: "{ list: [1], size: '2' }" }, false],
  [{ values: "{ list: [1] }" }, false],
  [{ values: "{ list: [1], size: 2, more: null }" }, false],
  [{ chart: { version: "1.0.1" } }, false],
  [{ chart: { appVersion: "2" } }, false],
  [{ "templates/a.yaml": "b" }, false],
  [{ "templates/b.yaml": "" }, false],
  [{ "values.yaml": "port: 81\ntags: { x: false }" }, false],
  [{ "values.yaml": "tags: { x: false }" }, false],
  [{ "values.yaml": "# no change\ntags: { x: false }\nport: 80" }, true],
  [{ "a.conf": "two" }, false],
  [{ "a.conf": undefined }, false],
  [{ "a.conf": "\uFEFFone" }, true],
  [{ "crds/a.yaml": "" }, false],
  [{ "charts/db/values.yaml": "size: 2" }, false],
  [{ "charts/spare/values.yaml": "size: 2" }, true],
])("tells whether a release was made from a chart with %j", ([{ values = VALUES, chart, ...files }, expected]) => {
  const { origin } = releaseIn(recordOf());
  expect(isOriginOf(origin, chartOf({ ...FILES, ...files }, chart), readValues([values], []))).toBe(expected);
});

test("a file that no template can read makes no other chart", () => {
  const files = { ...FILES, "templates/a.yaml": "a" };
  const { origin } = releaseIn(recordOf({ chart: chartOf(files) }));
  expect(isOriginOf(origin, chartOf({ ...files, "README.md": "" }), readValues([VALUES], []))).toBe(true);
});

test.for([
  ["debug", "false", { debug: false }, "read the value as YAML"],
  ["hosts", "[a, b]", { hosts: ["a", "b"] }, "read the value as YAML"],
  ["word", "'quoted'", { word: "quoted" }, "read the value as YAML"],
  ["a.b", "text", { "a.b": "text" }, "the whole name for one key"],
  ["word", "a,b", { word: "a,b" }, undefined],
  ["debug", "false", { debug: "false" }, undefined],
  ["a.b", "text", { a: { b: "text" } }, undefined],
  ["word", "new", { word: "old" }, undefined],
])("checks the literal %s = %s of a release that has %j", ([name, value, recorded, message]) => {
  const check = () => refuseChangedLiterals([{ argument: "set", name, value, type: "literal" }], recorded);
  if (message) expect(check).toThrow(message);
  else expect(check).not.toThrow();
});
