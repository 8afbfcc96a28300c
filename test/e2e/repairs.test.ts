// Each row of the table of repairs: the same steps, once by kubectl alone and once by the provider.
import { expect, test } from "vitest";
import { REPAIRS } from "../../provider/changeset/repairs.ts";
import { documents } from "../support/kubectl.ts";
import {
  configMap,
  deployment,
  holderMark,
  LAST_APPLIED,
  secret,
  service,
  widget,
  widgetDefinition,
} from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const idle = (name, container) => deployment(name, container, { replicas: 0 });
const withEnv = (name, ...env) => idle(name, { env });
const variable = (name, value) => ({ name, value });
const port = (protocol, targetPort) => ({ name: protocol.toLowerCase(), port: 53, protocol, targetPort });
const FROM_FIELD = { name: "A", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } };
const [OTHERS_MARK, GUEST] = [holderMark("other"), '{"isGuest":true}'];
const CONTAINER = ".spec.template.spec.containers[0]";

/** `first` is applied, `meddle` is a kubectl command, and `second` is applied. Then `path` must read `value`. */
const casesFor = (group) => ({
  "the annotation would be too large": {
    name: "configmap/large",
    first: configMap("large"),
    second: configMap("large", { key: "new", big: "x".repeat(270_000) }),
    path: "{.data.key}",
    value: "new",
  },
  "a port has two protocols": {
    name: "service/dns",
    first: service("dns", { ports: [port("TCP", 53)] }),
    second: service("dns", { ports: [port("TCP", 53), port("UDP", 5353)] }),
    path: "{.spec.ports[*].targetPort}",
    value: "53 5353",
  },
  "a Secret would be copied": {
    name: "secret/db",
    first: secret("db", { key: "1" }),
    second: secret("db", { key: "2" }),
    path: `{.data.key}{.metadata.annotations.${LAST_APPLIED.replaceAll(".", "\\.")}}`,
    value: btoa("2"),
  },
  "an autoscaler's count would be reset": {
    name: "deployment/scaled",
    first: deployment("scaled", {}, { replicas: 2 }),
    meddle: ["autoscale", "deployment/scaled", "--min=2", "--max=3"],
    second: deployment("scaled"),
    path: "{.spec.replicas}",
    value: "2",
  },
  "a merge key repeats": {
    name: "deployment/repeats",
    first: withEnv("repeats", variable("A", "1"), variable("B", "2"), variable("A", "3")),
    second: withEnv("repeats", variable("A", "1"), variable("B", "2")),
    path: `{${CONTAINER}.env[*].value}`,
    value: "1 2",
  },
  "fields exclude each other": {
    name: "deployment/excludes",
    first: withEnv("excludes", FROM_FIELD),
    meddle: ["set", "env", "deployment/excludes", "A=by-hand"],
    second: withEnv("excludes", FROM_FIELD),
    path: `{${CONTAINER}.env[0]..fieldPath}`,
    value: "metadata.name",
  },
  "others' entries would go": {
    name: "configmap/labelled",
    first: configMap("labelled", {}, { labels: { ours: "1" } }),
    meddle: ["label", "configmap/labelled", "theirs=1"],
    second: configMap("labelled", {}),
    path: "{.metadata.labels}",
    value: '{"theirs":"1"}',
  },
  "an integer would be rounded": {
    name: `widgets.${group}/long`,
    first: widget(group, "long"),
    second: JSON.stringify(widget(group, "long", { size: "SIZE" })).replace('"SIZE"', "9007199254740993"),
    path: "{.spec.size}",
    value: "9007199254740993",
  },
  "a field that left would stay": {
    name: "configmap/shared",
    isServerSide: true,
    first: configMap("shared", { big: "x".repeat(270_000), leaves: "1" }),
    meddle: ["patch", "configmap/shared", "-p", '{"data":{"leaves":"2"}}'],
    second: configMap("shared", { big: "x".repeat(270_000) }),
    path: "{.data.leaves}",
    value: "",
  },
  "an addition is reverted": {
    name: "configmap/added",
    first: configMap("added"),
    meddle: ["patch", "configmap/added", "--field-manager=by-hand", "-p", '{"data":{"extra":"1"}}'],
    second: configMap("added"),
    path: "{.data}",
    value: '{"key":"value"}',
  },
  "the annotation is gone": {
    name: "configmap/stripped",
    first: configMap("stripped", { stays: "1", leaves: "1" }),
    meddle: ["annotate", "configmap/stripped", `${LAST_APPLIED}-`],
    second: configMap("stripped", { stays: "1" }),
    path: "{.data}",
    value: '{"stays":"1"}',
  },
  "Helm has left the annotation stale": {
    name: "configmap/upgraded",
    first: configMap("upgraded", { stays: "1" }),
    meddle: ["patch", "configmap/upgraded", "--field-manager=helm", "-p", '{"data":{"leaves":"1"}}'],
    // It takes a chart. helm-release.test.ts takes this case through the provider.
    isKubectlOnly: true,
    second: configMap("upgraded", { stays: "1" }),
    path: "{.data}",
    value: '{"stays":"1"}',
  },
  "another holder's mark would go": {
    name: "configmap/held",
    first: configMap("held"),
    // This is what another resource leaves that has applied the object.
    meddle: [
      "annotate",
      "--overwrite",
      "configmap/held",
      `${OTHERS_MARK}=${GUEST}`,
      `${LAST_APPLIED}=${JSON.stringify(configMap("held", undefined, { annotations: { [OTHERS_MARK]: GUEST } }))}`,
    ],
    second: configMap("held", { key: "new" }),
    path: `{.metadata.annotations.${OTHERS_MARK.replaceAll(".", "\\.")}}`,
    value: GUEST,
  },
  "the server has dropped a field": {
    name: "deployment/misplaced",
    first: idle("misplaced"),
    // This is what an apply leaves that is not strict about field names.
    meddle: [
      "annotate",
      "--overwrite",
      "deployment/misplaced",
      `${LAST_APPLIED}=${JSON.stringify(idle("misplaced", { podSecurityContext: { fsGroup: 1 } }))}`,
    ],
    // A manifest refuses such a field. writes.test.ts takes this case through the provider's code.
    isKubectlOnly: true,
    second: idle("misplaced", { image: "web:2", podSecurityContext: { fsGroup: 2 } }),
    path: `{${CONTAINER}.image}`,
    value: "web:2",
  },
  "spec.clusterIP: None would stay": {
    name: "service/headless",
    first: service("headless", { clusterIP: "None" }),
    second: service("headless"),
    path: "{.spec.clusterIP}",
    value: expect.stringMatching(/^\d/),
  },
});

test("every repair has a case", () => {
  expect(Object.keys(casesFor("g"))).toEqual(Object.keys(REPAIRS));
});

async function play({ kubectl, namespace }, isPlayed, apply) {
  const group = `${namespace}.example.com`;
  const cases = Object.entries(casesFor(group)).filter(([, one]) => isPlayed(one));
  await kubectl.create(widgetDefinition(group));
  await apply(cases.map(([, one]) => ({ ...one, object: one.first })));
  for (const [, { meddle }] of cases) if (meddle) await kubectl(...meddle);
  await apply(cases.map(([, one]) => ({ ...one, object: one.second })));
  const outcomes = [];
  for (const [row, { name, path, value }] of cases) {
    outcomes.push({ row, value, found: await kubectl("get", name, "-o", `jsonpath=${path}`) });
  }
  return outcomes;
}

test("kubectl alone falls short in each", async () => {
  const workspace = await createWorkspace();
  const apply = async (cases) => {
    for (const isServerSide of [false, true]) {
      const objects = cases.filter((one) => Boolean(one.isServerSide) === isServerSide).map((one) => one.object);
      const flags = isServerSide ? ["--server-side", "--force-conflicts"] : [];
      // kubectl goes on past an object that fails.
      const options = { input: `---\n${documents(...objects)}`, reject: false };
      await workspace.kubectl.run(["apply", "--validate=warn", ...flags, "-f", "-"], options);
    }
  };
  for (const { row, found, value } of await play(workspace, () => true, apply))
    expect.soft(found, row).not.toEqual(value);
});

test("the provider reaches the content in each", async () => {
  const workspace = await createWorkspace();
  const { declare, terraform } = workspace;
  const apply = async (cases) => {
    await declare(
      cases.map((one) => one.object),
      'revert_managers = ["by-hand"]\nallow_recreate = ["service/headless"]',
    );
    await terraform.apply();
  };
  const outcomes = await play(workspace, ({ isKubectlOnly }) => !isKubectlOnly, apply);
  for (const { row, found, value } of outcomes) expect.soft(found, row).toEqual(value);
  await terraform.emptyPlan();
});
