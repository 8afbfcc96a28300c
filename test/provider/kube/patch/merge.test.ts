import { expect, test } from "vitest";
import { mergePatch } from "../../../../provider/kube/patch/merge.ts";
import { object, widget } from "../../../support/objects.ts";
import { env, pod } from "../../../support/patches.ts";

const ports = (...list) => object("v1", "Service", "a", { spec: { ports: list } });
const [tcp, udp] = ["TCP", "UDP"].map((protocol) => ({ name: protocol, port: 443, protocol }));
const strategy = (fields) => object("apps/v1", "Deployment", "a", { spec: { strategy: fields } });
const variable = (fields) => pod({ env: [{ name: "A", ...fields }] });
const ordered = pod({ "$setElementOrder/env": [{ name: "N" }, { name: "A" }], env: [{ name: "N", value: "2" }] });
const [REPEATS, EXCLUDES, FIRST] = ["a merge key repeats", "fields exclude each other", "a new item would come first"];

test.for([
  ["a port with another protocol", ports(tcp), ports(udp), ports(tcp, udp), [REPEATS, FIRST]],
  [
    "the second port of a number",
    ports(tcp, udp),
    ports({ ...udp, name: "q" }),
    ports(tcp, { ...udp, name: "q" }),
    [REPEATS],
  ],
  ["a port without a protocol", ports(udp, tcp), ports({ port: 443, $patch: "delete" }), ports(udp), [REPEATS]],
  ["a port that takes a name", ports(tcp), ports({ ...tcp, port: 1 }), ports({ ...tcp, port: 1 }), [EXCLUDES]],
  [
    "a port beside one without a name",
    ports({ port: 1 }),
    ports({ port: 2 }),
    ports({ port: 1 }, { port: 2 }),
    [FIRST],
  ],
  ["a new item", env("A1", "B1"), env("N2"), env("A1", "B1", "N2"), [FIRST]],
  ["a new item after a changed one", env("A1", "B1"), env("A2", "N2"), env("A2", "B1", "N2"), [FIRST]],
  ["a new item before a changed one", env("A1", "B1", "C1"), env("N2", "B2"), env("A1", "N2", "B2", "C1"), [FIRST]],
  ["a new item in a stated order", env("A1"), ordered, env("N2", "A1"), []],
  ["a changed item", env("A1", "B1"), env("A2"), env("A2", "B1"), []],
  [
    "a value for a reference",
    variable({ valueFrom: {} }),
    variable({ value: "1" }),
    variable({ value: "1" }),
    [EXCLUDES],
  ],
  [
    "another strategy",
    strategy({ rollingUpdate: {} }),
    strategy({ type: "Recreate" }),
    strategy({ type: "Recreate" }),
    [EXCLUDES],
  ],
  [
    "a custom resource",
    widget("a.io", "a", { minAvailable: 1 }),
    widget("a.io", "a", { maxUnavailable: 1 }),
    widget("a.io", "a", { minAvailable: 1, maxUnavailable: 1 }),
    [],
  ],
])("merging %s", ([, live, patch, expected, gaps]) => {
  expect(mergePatch(live, patch)).toMatchObject({ gaps: new Set(gaps) });
  expect(mergePatch(live, patch).object).toEqual(expected);
});
