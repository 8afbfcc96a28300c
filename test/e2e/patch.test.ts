import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { test } from "vitest";
import { mergePatch } from "../../provider/kube/patch/merge.ts";
import { mergeKeyOf } from "../../provider/kube/patch/path.ts";
import { chartFiles, configMapTemplate } from "../support/charts.ts";
import { createExample } from "../support/examples.ts";
import { writeFiles } from "../support/folder.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap, deployment, object, secret, widget, widgetDefinition } from "../support/objects.ts";
import { containerOf, containerPatch, contentOf, declarePatches, variables } from "../support/patches.ts";
import { startGateway, startWebhook } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

test("fields change alone, drift is repaired, and destroy restores each object exactly", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl, namespace } = workspace;
  const shim = await createShim(workspace);
  const group = `${namespace}.example.com`;
  await kubectl.create(widgetDefinition(group, { size: { type: "integer" }, color: { type: "string" } }));
  const ports = ["UDP", "TCP"].map((protocol) => ({ containerPort: 53, protocol }));
  await kubectl.apply(
    configMap("a", { changed: "old", removed: "old", other: "old" }),
    secret("s", { password: "old-password", other: "other-password" }),
    deployment("web", { env: variables({ A: "1", B: "1", C: "1" }), ports }),
  );
  await until(() => kubectl.create(widget(group, "w", { size: 1, color: "red" })).catch(() => false));
  const names = ["configmap/a", "secret/s", "deployment/web", `widgets.${group}/w`];
  const snapshot = () => Promise.all(names.map((name) => contentOf(kubectl, name)));
  const before = await snapshot();
  const probe = { tcpSocket: { port: 53 } };
  const declare = (env, password) =>
    declarePatches(
      workspace,
      {
        test: [
          configMap("a", { changed: "new", removed: null, added: "new" }),
          secret("s", { password }),
          containerPatch("web", { env: variables(env), livenessProbe: probe, resources: { limits: { cpu: 0.5 } } }),
          widget(group, "w", { size: 2 }, { annotations: { "a.io/b": "c" } }),
        ],
      },
      shim.providerBlock,
    );

  await declare({ A: "2", B: null, D: "2" }, "new-password");
  const outputs = [await terraform.apply()];
  expect(outputs[0]).toMatch(
    /ConfigMap\/\w+\/a: live values will be replaced.*data.changed: "old" data.removed: "old"/,
  );
  expect(outputs[0]).toContain('data.password: "(sensitive)"');
  expect(outputs[0]).not.toContain("does not hold");
  const [map, hidden, web, custom] = await snapshot();
  expect(map).toEqual({ ...before[0], data: { changed: "new", added: "new", other: "old" } });
  expect(hidden).toEqual({ ...before[1], data: { ...before[1].data, password: btoa("new-password") } });
  expect(containerOf(web)).toMatchObject({ env: variables({ A: "2", C: "1", D: "2" }), ports, image: "web:1" });
  expect(custom).toMatchObject({ spec: { size: 2, color: "red" }, metadata: { annotations: { "a.io/b": "c" } } });
  await shim.reset();
  await terraform.emptyPlan();
  expect(await shim.calls()).toHaveLength(1);

  await kubectl.patch("configmap/a", { data: { changed: "edited", removed: "back" } });
  await kubectl.patch("secret/s", { stringData: { password: "edited-password" } });
  await declare({ D: "2", E: "2" }, "next-password");
  outputs.push(await terraform.apply());
  expect(outputs[1]).toMatch(/drift: data.changed: edited -> new drift: data.removed: back -> null/);
  const updated = await kubectl.get("deployment/web");
  expect(
    containerOf(updated)
      .env.map(({ name, value }) => name + value)
      .sort(),
  ).toEqual(["A1", "B1", "C1", "D2", "E2"]);
  // Restoring some fields and setting others is one rollout.
  expect(await kubectl.names("replicasets")).toHaveLength(3);
  await terraform.emptyPlan();

  outputs.push(await terraform.apply("-replace=k8s_patch.test"), await terraform.destroy());
  expect(outputs.slice(2).join()).not.toMatch(/two patches|not wholly/);
  expect(await snapshot()).toEqual(before);
  expect(JSON.stringify(await kubectl.get(...names))).not.toContain("patch.terraform-provider-k8s/");
  const passwords = ["old", "new", "next", "edited", "other"].map((word) => `${word}-password`);
  expect(outputs.join() + (await shim.calls())).not.toMatch(
    new RegExp([...passwords, ...passwords.map((one) => btoa(one))].join("|")),
  );
});

test("patches share an object with each other and with its owner, and a shared field is named", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl, resource } = workspace;
  const owner = (image) =>
    resource("owner", [deployment("web", { image, env: variables({ A: "1" }) }), configMap("a")]);
  const patches = {
    one: [containerPatch("web", { env: variables({ B: "1" }) }), configMap("a", { one: "1" })],
    two: [containerPatch("web", { env: variables({ C: "1" }) }), configMap("a", { two: "2" })],
  };
  const env = async () =>
    containerOf(await kubectl.get("deployment/web"))
      .env.map(({ name }) => name)
      .sort();
  // Without depends_on, the patches wait for their owner's objects.
  await declarePatches(workspace, patches, await owner("web:1"));
  expect(await terraform.apply()).toMatch(/ConfigMap\/\w+\/a does not exist yet/);
  expect(await env()).toEqual(["A", "B", "C"]);
  expect(await terraform.emptyPlan()).not.toContain("Warning");

  await declarePatches(
    workspace,
    { ...patches, three: [configMap("a", { two: "3", key: "3" })] },
    await owner("web:1"),
  );
  const plan = await terraform.changedPlan();
  expect(plan).toMatch(/a has two patches on the same field.*Both set data.two\./);
  expect(plan).toMatch(/a is patched in a field that its owner declares.*declares data.key too/);

  await declarePatches(workspace, { two: patches.two }, await owner("web:2"));
  await terraform.apply();
  expect(await env()).toEqual(["A", "C"]);
  expect((await kubectl.get("configmap/a")).data).toEqual({ key: "value", two: "2" });
  await terraform.emptyPlan();
});

test("a patch outlives an upgrade of the chart that owns its object", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl, dir, namespace } = workspace;
  await writeFiles(join(dir, "chart"), chartFiles({ "a.yaml": configMapTemplate("a", { key: ".Values.key" }) }));
  for (const key of ["one", "two"]) {
    const chart = `resource "k8s_chart" "owner" {
      name      = "shop"
      namespace = "${namespace}"
      chart     = "./chart"
      values    = ["key: ${key}"]
    }`;
    await declarePatches(workspace, { test: [configMap("a", { added: "1" })] }, chart);
    await terraform.apply();
    expect((await kubectl.get("configmap/a")).data).toEqual({ key, added: "1" });
  }
  await terraform.emptyPlan();
});

test("a recreated object is patched again, and destroy leaves what is changed or gone", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl } = workspace;
  const names = ["recreated", "changed", "gone", "kept"];
  await kubectl.create(...names.map((name) => configMap(name, { a: "old", b: "old" })));
  const [recreated, changed, gone, kept] = names.map((name) => configMap(name, { a: "new", b: "new" }));
  await declarePatches(workspace, { test: [recreated, changed, gone], kept: [kept, "restore = false"] });
  await terraform.apply();
  await kubectl("delete", "configmap/recreated");
  await kubectl.create(configMap("recreated", { a: "second" }));
  await terraform.apply();
  const data = async (name) => (await kubectl.get(`configmap/${name}`))?.data;
  expect(await data("recreated")).toEqual(recreated.data);

  await kubectl("delete", "configmap/gone");
  await kubectl.patch("configmap/changed", { data: { a: "theirs" } });
  expect(await terraform.destroy()).toMatch(/changed was not wholly restored.*changed: data.a Destroy complete/);
  expect(await Promise.all(names.map(data))).toEqual([
    { a: "second" },
    { a: "theirs", b: "old" },
    undefined,
    kept.data,
  ]);
});

test("a bad patch fails the plan, and a failed apply loses no earlier value", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { terraform, kubectl } = workspace;
  await kubectl.create(configMap("a"), deployment("web"));
  await declarePatches(workspace, {
    field: [containerPatch("web", { imag: "web:2" })],
    kind: [object("apps/v1", "Deploymnt", "web")],
    immutable: [
      object("apps/v1", "Deployment", "web", {
        spec: { selector: { matchLabels: { a: "b" } }, template: { metadata: { labels: { a: "b" } } } },
      }),
    ],
  });
  const plan = await terraform.failedPlan();
  for (const cause of [/unknown field "[^"]*imag"/, /no kind Deploymnt/, /field is immutable/])
    expect(plan).toMatch(cause);
  expect(plan.match(/Error: /g)).toHaveLength(3);

  const gateway = await startGateway(context, workspace);
  let writes = 0;
  gateway.fault = ({ isWrite }) => (isWrite && ++writes === 1 ? "drop answer" : undefined);
  await declarePatches(workspace, {
    test: [configMap("a", { key: "new" }), configMap("never"), 'timeouts { create = "4s" }'],
  });
  expect(await terraform.failedApply()).toMatch(/never: patch timed out after 4s.*It does not exist/);
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a"]);
  const stuck = containerPatch("web", { image: "web:crash" });
  stuck.spec.progressDeadlineSeconds = 1;
  await declarePatches(workspace, {
    test: [configMap("a", { key: "newer" }), stuck],
  });
  expect(await terraform.failedApply()).toMatch(/Deployment\/\w+\/web failed/);
  await terraform.destroy();
  expect((await kubectl.get("configmap/a")).data).toEqual({ key: "value" });
  expect(containerOf(await kubectl.get("deployment/web")).image).toBe("web:1");
});

test("a value that cannot return says how to let go", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl } = workspace;
  await kubectl.create(configMap("a"));
  const frozen = { ...configMap("a", { key: "new" }), immutable: true };
  await declarePatches(workspace, { test: [frozen] });
  await terraform.apply();
  expect(await terraform.failedDestroy()).toMatch(/a: restore failed.*immutable.*apply restore = false first/);
  await declarePatches(workspace, { test: [frozen, "restore = false"] });
  await terraform.apply();
  await terraform.destroy();
  expect(await kubectl.get("configmap/a")).toMatchObject(frozen);
});

test("what a webhook stores instead is a warning, and no drift", async (context) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl, namespace } = workspace;
  await kubectl.create(configMap("a"));
  const clientConfig = await startWebhook(context, workspace, ({ data }) =>
    data.key === "new" ? [{ op: "replace", path: "/data/key", value: "NEW" }] : [],
  );
  const rules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["configmaps"] }];
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": namespace } };
  const hook = {
    name: "a.example.com",
    clientConfig,
    rules,
    namespaceSelector,
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  };
  await kubectl.create(
    object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", namespace, { webhooks: [hook] }),
  );
  context.onTestFinished(() => kubectl("delete", "mutatingwebhookconfiguration", namespace));
  const trial = ["patch", "configmap/a", "--dry-run=server", "-o=json", "-p", '{"data":{"key":"new"}}'];
  await until(async () => (await kubectl(...trial)).includes("NEW"));
  await declarePatches(workspace, { test: [configMap("a", { key: "new" })] });
  context.expect(await terraform.apply()).toMatch(/a does not hold all of its patch.*a: data.key/);
  await terraform.emptyPlan();
  await terraform.destroy();
  context.expect((await kubectl.get("configmap/a")).data).toEqual({ key: "value" });
});

test("the example that patches two add-ons", async ({ expect }) => {
  const { terraform, kubectl, namespace } = await createExample("patch", { program: "tofu" });
  const env = variables({ ENABLE_PREFIX_DELEGATION: "false", OTHER: "1" });
  await kubectl.create(configMap("coredns", { Corefile: ".:53 {\n  cache 30\n}\n" }), {
    ...deployment("aws-node", { name: "aws-node", env }),
    kind: "DaemonSet",
  });
  const live = async () => [
    (await kubectl.get("configmap/coredns")).data.Corefile,
    containerOf(await kubectl.get("daemonset/aws-node")).env,
  ];
  const before = await live();
  expect(await terraform.apply(`-var=namespace=${namespace}`)).toContain("data.Corefile: .:53 { cache 30 }");
  expect(await live()).toEqual([expect.stringContaining("cache 300"), [{ ...env[0], value: "true" }, env[1]]]);
  expect(await terraform.destroy(`-var=namespace=${namespace}`)).not.toContain("Warning");
  expect(await live()).toEqual(before);
});

test("the provider's idea of a strategic merge is the server's", async ({ expect }) => {
  const { kubectl } = await createWorkspace();
  const raw = async (path) => JSON.parse(await kubectl("get", "--raw", path));
  const { definitions } = await raw("/openapi/v2");
  const wrong = [];
  const walk = (typed, schema, path) => {
    const { properties = {}, items } = definitions[schema.$ref?.split("/").at(-1)] ?? schema;
    for (const [name, inner] of Object.entries(properties)) if (name !== "status") walk(typed, inner, [...path, name]);
    if (!items) return;
    const key = schema["x-kubernetes-patch-strategy"]?.includes("merge")
      ? (schema["x-kubernetes-patch-merge-key"] ?? "")
      : undefined;
    if (key !== mergeKeyOf(typed, path)) wrong.push(`${typed.kind}: ${path.join(".")} merges by ${key}`);
    if (key) walk(typed, items, path);
  };
  const kinds = Object.entries(definitions).filter(
    ([name, { properties }]) => name.startsWith("io.k8s.") && properties?.metadata?.$ref?.endsWith("ObjectMeta"),
  );
  for (const [, schema] of kinds) {
    for (const { group, version, kind } of schema["x-kubernetes-group-version-kind"] ?? []) {
      if (kind !== "ComponentStatus") walk({ apiVersion: group ? `${group}/${version}` : version, kind }, schema, []);
    }
  }
  expect(kinds.length).toBeGreaterThan(50);
  expect(wrong).toEqual([]);

  await kubectl.create(deployment("web", { env: variables({ A: "1", B: "1", C: "1" }) }, { replicas: 0 }));
  const live = await kubectl.get("deployment/web");
  for (const env of [
    { N: "2" },
    { B: "2", N: "2" },
    { N: "2", B: "2" },
    { C: "2", A: "2" },
    { B: null, C: "2", N: "2" },
  ]) {
    const patch = containerPatch("web", { env: variables(env) });
    const merged = JSON.parse(
      await kubectl("patch", "deployment/web", "--dry-run=server", "-o=json", "-p", JSON.stringify(patch)),
    );
    // It differs exactly where it names a repair.
    const { object: own, gaps } = mergePatch(live, patch);
    expect(isDeepStrictEqual(own.spec, merged.spec), JSON.stringify(env)).toBe(gaps.size === 0);
  }
});
