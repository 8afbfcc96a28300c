// The cluster's verbs, called in this process, where no configuration reaches them more cheaply.
import { afterAll, beforeAll, inject, test, vi } from "vitest";
import { requestFor } from "../../provider/changeset/request.ts";
import { refOf } from "../../provider/kube/object/identity.ts";
import { KubectlCluster } from "../../provider/kubectl/cluster.ts";
import { optionsWith } from "../support/inventory.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, imageOf, object } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const MODE = { serverSide: false, forceConflicts: false, fieldManager: null };

beforeAll(() => void vi.stubEnv("HOME", inject("env").HOME));
afterAll(() => void vi.unstubAllEnvs());

async function connect({ onTestFinished, signal }) {
  const workspace = await createWorkspace();
  const shim = await createShim(workspace);
  const cluster = new KubectlCluster({ kubeconfig: workspace.kubeconfig, kubectlPath: shim.path }, signal);
  onTestFinished(() => cluster.api.close());
  return { ...workspace, shim, cluster, write: (write) => cluster.writer.write(write, signal) };
}

test("a plain create and a patch carry a megabyte, and equal marks share a process", async (context) => {
  const { expect } = context;
  const { write, kubectl, namespace, shim } = await connect(context);
  const dataOf = (letter) => ({ release: btoa(letter.repeat(1_000_000)) });
  const large = object("v1", "Secret", "large", { data: dataOf("a") }, { namespace });
  const { metadata } = await write({ verb: "create", object: large, mode: MODE, isPlain: true });
  const { resourceVersion } = metadata;
  const patch = { verb: "patch", ref: refOf(large), patch: { data: dataOf("b") }, fieldManager: "m", resourceVersion };
  await write(patch);
  await expect(write(patch)).rejects.toMatchObject({ cause: "conflict" });
  const live = await kubectl.get("secret/large");
  expect([live.data.release === dataOf("b").release, live.metadata.annotations]).toEqual([true, undefined]);

  const maps = ["a", "b:c", "d"].map((name) => object("rbac.authorization.k8s.io/v1", "Role", name, {}, { namespace }));
  await kubectl.create(...maps.slice(0, 2));
  await shim.reset();
  const marks = maps.map((one) =>
    write({ verb: "mark", ref: refOf(one), labels: { l: "1" }, annotations: { a: null } }),
  );
  const results = await Promise.allSettled(marks);
  expect(results.map(({ value, reason }) => value?.metadata.labels.l ?? reason.cause)).toEqual([
    "1",
    "1",
    "missing role",
  ]);
  expect((await shim.calls()).length).toBeLessThan(maps.length);
});

test.for([false, true])(
  "a stale read is a conflict, even if nothing would change (server-side: %s)",
  async (serverSide, context) => {
    const { write, cluster, kubectl, namespace } = await connect(context);
    const document = { object: configMap("a", undefined, { namespace }), mode: { ...MODE, serverSide } };
    const live = await write({ verb: "create", ...document });
    await context
      .expect(write({ verb: "create", ...document }))
      .rejects.toHaveProperty("cause", serverSide ? "conflict" : "exists");
    await kubectl("label", "configmap/a", "by=hand");
    const { resourceVersion, uid } = live.metadata;
    const remove = (more) =>
      cluster.writer.delete({ ref: refOf(live), uid, cascade: "background", ...more }, context.signal);
    const attempts = [
      write({ verb: "apply", ...document, live, resourceVersion }),
      remove({ resourceVersion }),
      remove({ uid: "other" }),
    ];
    context
      .expect((await Promise.allSettled(attempts)).map(({ reason }) => reason?.cause))
      .toEqual(["conflict", "conflict", "conflict"]);
    context.expect(await kubectl.uid("configmap/a")).toBe(uid);
  },
);

test("a misplaced field is refused, or else warned of, and then stops no update and is no difference", async (context) => {
  const { expect } = context;
  const { write, cluster, namespace } = await connect(context);
  const strict = optionsWith();
  const lenient = { ...strict, mode: { ...strict.mode, fieldValidation: "Warn" } };
  const writeOf = (image, live, options = lenient) => {
    const misplaced = deployment(
      "web",
      { image, podSecurityContext: { fsGroup: Number(image.at(-1)) } },
      { replicas: 0 },
      { namespace },
    );
    const { write: made } = requestFor({ object: misplaced, ref: refOf(misplaced) }, live, options);
    return { ...made, resourceVersion: undefined };
  };
  await expect(cluster.dryRun(writeOf("web:1", undefined, strict))).rejects.toMatchObject({ cause: "unknown field" });
  const created = await write(writeOf("web:1"));
  expect(cluster.takeWarnings([refOf(created)])).toMatchObject([
    { text: expect.stringContaining("podSecurityContext") },
  ]);
  const updated = await write(writeOf("web:2", created));
  expect(imageOf(updated)).toBe("web:2");
  expect((await cluster.diff(writeOf("web:2", updated))).spec).toEqual(updated.spec);
});
