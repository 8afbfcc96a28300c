import { expect, test } from "vitest";
import { stringifyForTerraform } from "../../../provider/kube/object/json.ts";
import { Session } from "../../../provider/lifecycle/session.ts";
import { Unknown } from "../../../provider/plugin/values.ts";
import { createChartResource } from "../../../provider/resources/chart/resource.ts";
import { createManifestResource } from "../../../provider/resources/manifest/resource.ts";
import { createPatchResource } from "../../../provider/resources/patch/resource.ts";
import { blankOf } from "../../../schema/block.ts";
import { chartBlock } from "../../../schema/chart.ts";
import { manifestBlock } from "../../../schema/manifest.ts";
import { patchBlock } from "../../../schema/patch.ts";
import { configMap, job } from "../../support/objects.ts";

const KEY = "Zk3vQ9xT2mLp7RwB4nYc8HdJ";
const settings = (mode) => configMap("a", { setting: KEY, mode });
const contentOf = (...objects) => objects.map((object) => JSON.stringify(object)).join("\n---\n");

/** A provider whose cluster is not known yet, so that plans ask none. */
function offline(create) {
  const session = new Session(new AbortController().signal);
  session.configure({ kubeconfig: new Unknown() });
  return create(session);
}

/** A state as release 0.2 wrote it, which left KEY visible. `entry` is added to each private entry. */
function oldState(objects, args = {}, entry = {}) {
  const keyOf = ({ kind, metadata }) => `${kind === "Job" ? "job.batch" : "configmap"}/${metadata.name}`;
  const { changes: _, ...blank } = blankOf(manifestBlock);
  const values = {
    ...blank,
    ...{ id: "me", wait: true, namespace: "shop", content: contentOf(...objects), ...args },
    manifests: Object.fromEntries(objects.map((object) => [keyOf(object), stringifyForTerraform(object)])),
    inventory: objects.map(({ apiVersion, kind, metadata: { name } }) => {
      return { api_version: apiVersion, kind, namespace: "shop", name, uid: name };
    }),
  };
  const entries = objects.map((object) => ({ key: keyOf(object), standing: "own", ...entry }));
  return { json: JSON.stringify(values), private: JSON.stringify({ format: 1, objects: entries }) };
}

async function plan(state, objects, args = {}) {
  const resource = offline(createManifestResource);
  const prior = state ? resource.upgrade(1, state.json) : null;
  const config = { ...blankOf(manifestBlock), namespace: "shop", content: contentOf(...objects), ...args };
  return { prior, ...(await resource.plan({ prior, config, private: state?.private ?? "" })) };
}

test("a state with old masks gets today's, and its first plan is empty", async () => {
  const { prior, values, diagnostics } = await plan(oldState([settings("blue")]), [settings("blue")]);
  expect(prior.manifests["configmap/a"]).toContain('"setting":"(sensitive, revision 1)"');
  expect([values, diagnostics]).toEqual([prior, []]);
});

test("old masks in private data are replaced too", async () => {
  const state = oldState([settings("blue")], {}, { shown: stringifyForTerraform(settings("blue")) });
  const { values } = await plan(state, [configMap("a", { mode: "red" })]);
  expect(values.changes).toEqual({
    "configmap/a": "data.mode: blue -> red\ndata.setting: removed (was (sensitive, revision 1))",
  });
});

test("a chart's old state masks what its values give away", () => {
  const manifests = { "configmap/a": stringifyForTerraform(configMap("a", { note: "use swordfish1" })) };
  const { changes: _, ...blank } = blankOf(chartBlock);
  const stored = { ...blank, name: "shop", chart: "shop", values: ["password: swordfish1"], manifests };
  const upgraded = offline(createChartResource).upgrade(1, JSON.stringify(stored));
  expect(upgraded.manifests["configmap/a"]).toContain("use (sensitive, revision 1)");
});

test.for([
  ["k8s_manifest", createManifestResource, manifestBlock],
  ["k8s_chart", createChartResource, chartBlock],
  ["k8s_patch", createPatchResource, patchBlock],
])("%s forgets the last plan's changes", ([, create, block]) => {
  const stored = { ...blankOf(block), changes: { "configmap/a": "create" } };
  expect(offline(create).upgrade(1, JSON.stringify(stored)).changes).toBeNull();
});

const [a, b] = [configMap("a"), configMap("b")];
test.for([
  ["a removal", oldState([a, b]), [a], {}, { "configmap/b": "delete" }],
  [
    "a shared object that may go",
    oldState([a, b], {}, { sharedWith: ["other"] }),
    [a],
    {},
    { "configmap/b": "release, or if its other holders have gone by then, delete" },
  ],
  [
    "a Job that may be recreated",
    oldState([job("run", "run:1")]),
    [job("run", "run:2")],
    {},
    { "job.batch/run": expect.stringMatching(/^update, or recreate.*\n.*run:1 -> run:2$/) },
  ],
  [
    "a create that may replace an object",
    undefined,
    [a],
    { allow_recreate: ["configmap"] },
    { "configmap/a": expect.stringMatching(/^create, or recreate if it exists\n/) },
  ],
  [
    "both objects of a move to another namespace",
    oldState([a]),
    [a],
    { namespace: "next" },
    { "configmap/a": expect.stringMatching(/^create\n/), "configmap/shop/a": "delete" },
  ],
  ["no field for a new mask", oldState([a]), [a], { sensitive_fields: ["*"] }, null],
  ["no field for one that is now ignored", oldState([a]), [a], { ignore_fields: ["data.key"] }, null],
])("changes names %s", async ([, state, objects, args, expected]) => {
  expect((await plan(state, objects, args)).values.changes).toEqual(expected);
});

test("an unknown argument makes changes unknown, and a warning lists what is known", async () => {
  const { values, diagnostics } = await plan(oldState([settings("blue")]), [settings("red")], { wait: new Unknown() });
  expect(values.changes).toBeInstanceOf(Unknown);
  expect(diagnostics[0].detail).toContain("configmap/a: data.mode: blue -> red");
});

test("a create leaves inventory wholly unknown", async () => {
  expect((await plan(undefined, [a])).values.inventory.members()).toBeUndefined();
});
