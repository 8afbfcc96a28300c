import { test } from "vitest";
import { createShim } from "../support/kubectl-shim.ts";
import {
  claim,
  configMap,
  deployment,
  job,
  LAST_APPLIED,
  object,
  secret,
  service,
  widget,
  widgetDefinition,
  withPodSpec,
  workload,
} from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const idle = (name, container, pod = {}) => withPodSpec(deployment(name, container, { replicas: 0 }), pod);
const variable = (name, value) => ({ name, value });
const podOf = async (kubectl, name) => (await kubectl.get(name)).spec.template.spec;

test("lists whose merge key repeats end as declared, beside what others added", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const alias = (host) => ({ ip: "127.0.0.9", hostnames: [host] });
  const spread = (whenUnsatisfiable) => ({ maxSkew: 1, topologyKey: "zone", whenUnsatisfiable });
  const [a, b, again] = [variable("A", "1"), variable("B", "2"), variable("A", "3")];
  await declare([idle("web", { env: [a, b, again] }, { hostAliases: [alias("one")] })]);
  await terraform.apply();
  const sidecar = { op: "add", path: "/spec/template/spec/containers/-", value: { name: "theirs", image: "x" } };
  await kubectl("patch", "deployment/web", "--type=json", "-p", JSON.stringify([sidecar]));
  await terraform.emptyPlan();

  const pod = {
    hostAliases: [alias("one"), alias("two")],
    topologySpreadConstraints: [spread("DoNotSchedule"), spread("ScheduleAnyway")],
  };
  await declare([idle("web", { env: [a, b] }, pod)]);
  await terraform.apply();
  expect(await podOf(kubectl, "deployment/web")).toMatchObject({
    ...pod,
    containers: [{ env: [a, b] }, { name: "theirs" }],
  });
  await terraform.emptyPlan();
  await kubectl.patch("deployment/web", { spec: { template: { spec: { hostAliases: [alias("one")] } } } });
  expect(await terraform.apply()).toMatch(/drift: spec.template.spec.hostAliases.*two/);
  expect((await podOf(kubectl, "deployment/web")).hostAliases).toEqual(pod.hostAliases);
});

test.for(["", "server_side = true\nforce_conflicts = true"])(
  "twins and fields that exclude each other (%s)",
  async (mode, { expect }) => {
    const { declare, terraform, kubectl } = await createWorkspace();
    const env = [{ name: "A", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } }];
    const ports = [{ name: "http", port: 80 }];
    const objects = (pod, updateStrategy) => [
      idle("web", { env }, pod),
      service("web", { ports }),
      workload("StatefulSet", "db", {}, { replicas: 0, updateStrategy }),
      claim("data", { volumeName: "" }),
    ];
    await declare(objects({ serviceAccountName: "admin" }), mode);
    await terraform.apply();
    await kubectl("set", "env", "deployment/web", "A=by-hand");
    await kubectl.patch("service/web", { spec: { ports: [{ name: "http", port: 8080 }] } });
    await kubectl.patch("pvc/data", { spec: { volumeName: "bound" } });

    const changed = objects({}, { type: "OnDelete" });
    changed[3].metadata.labels = { new: "1" };
    await declare(changed, mode);
    expect(await terraform.apply()).toMatch(/drift: .*by-hand.*drift: .*8080/);
    const pod = await podOf(kubectl, "deployment/web");
    expect([pod.serviceAccountName, pod.serviceAccount, pod.containers[0].env]).toEqual([undefined, undefined, env]);
    expect((await kubectl.get("service/web")).spec.ports).toMatchObject(ports);
    expect((await kubectl.get("statefulset/db")).spec.updateStrategy).toEqual({ type: "OnDelete" });
    expect((await kubectl.get("pvc/data")).spec.volumeName).toBe("bound");
    await terraform.emptyPlan();

    await declare([idle("web", { env: [variable("A", "plain")] })], `${mode}\nallow_prune = ["*"]`);
    await terraform.apply();
    expect((await podOf(kubectl, "deployment/web")).containers[0].env).toEqual([variable("A", "plain")]);
  },
);

test("a custom resource keeps every digit and others' finalizers, and its CRD says what is immutable", async ({
  expect,
}) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const group = `${namespace}.example.com`;
  const guarded = (type, rule, message) => ({ type, "x-kubernetes-validations": [{ rule, message }] });
  const definition = widgetDefinition(group, {
    size: guarded("integer", "self >= oldSelf", "it may only grow"),
    zone: guarded("string", "self == oldSelf", "pick once"),
  });
  const indexed = (completions) => job("indexed", "held", { completionMode: "Indexed", completions, suspend: true });
  const declareWith = (size, zone, completions, args = "", finalizers = undefined) =>
    declare(
      [
        definition,
        JSON.stringify(widget(group, "one", { size: "SIZE", zone }, { finalizers })).replace('"SIZE"', size),
        indexed(completions),
      ],
      args,
    );
  const name = `widgets.${group}/one`;
  await declareWith("9007199254740993", "a", 2, "", ["example.com/ours"]);
  await terraform.apply();
  await kubectl.patch(name, { metadata: { finalizers: ["example.com/ours", "example.com/theirs"] } });
  await declareWith("9007199254740995", "a", 3);
  expect(await terraform.apply()).toMatch(/Will be recreated: Job\/\w+\/indexed/);
  expect(await kubectl("get", name, "-o", "jsonpath={.spec.size} {.metadata.finalizers}")).toBe(
    '9007199254740995 ["example.com/theirs"]',
  );
  await kubectl.patch(name, { metadata: { finalizers: null } });
  const uid = await kubectl.uid(name);

  await declareWith("1", "a", 3, 'allow_recreate = ["widget"]');
  expect(await terraform.failedPlan()).toMatch(/the dry run failed.*it may only grow/);
  await declareWith("9007199254740995", "b", 3);
  expect(await terraform.failedPlan()).toMatch(/pick once.*allow_recreate = \["widget\/one"\]/);
  await declareWith("9007199254740995", "b", 3, 'allow_recreate = ["widget"]');
  await terraform.apply();
  expect([undefined, uid]).not.toContain(await kubectl.uid(name));
  await terraform.destroy();
});

test("a new apply mode or manager does not conflict with the resource's own writes", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const as = (manager) => `server_side = true\nfield_manager = "${manager}"`;
  for (const [data, args] of [
    [{ key: "1", a: "1", b: "1", c: "1", d: "1" }, ""],
    [{ key: "2", b: "1", c: "1", d: "1" }, as("first")],
    [{ key: "3", c: "1", d: "1" }, as("second")],
    [{ key: "4", d: "1" }, as("second")],
  ]) {
    await declare([configMap("a", data), secret("s", data)], args);
    expect(await terraform.apply()).not.toContain("Warning");
    expect((await kubectl.get("configmap/a")).data).toEqual(data);
    expect(Object.keys((await kubectl.get("secret/s")).data).sort()).toEqual(Object.keys(data).sort());
  }
  await kubectl.patch("configmap/a", { data: { key: "theirs" } });
  await declare([configMap("a", { key: "5" })], as("third"));
  expect(await terraform.failedPlan()).toContain('conflict with "kubectl-patch"');

  await kubectl.patch("configmap/a", { data: { key: "4", d: "theirs" } });
  await declare([configMap("a", { key: "4" })], as("second"));
  expect(await terraform.apply()).toMatch(/keeps fields that are no longer declared.*data\.d/);
});

test("a Secret's values stay out of its annotations, and keys still go", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const annotations = () => kubectl("get", "secrets", "-o", "jsonpath={..annotations}");
  await kubectl.apply(secret("old", { password: "first-value" }));
  const objects = (values) => [secret("new", values), secret("old", values)];
  await declare(objects({ password: "first-value", goes: "second-value" }));
  await terraform.apply();
  expect(await annotations()).not.toMatch(/-value|Zmlyc3Qt|c2Vjb25k/);
  await kubectl.patch("secret/new", { stringData: { password: "edited-value", theirs: "1" } });
  await declare(objects({ password: "first-value" }));
  expect(await terraform.apply()).toMatch(/drift: \w+.password: changes to \(sensitive/);
  expect((await kubectl.get("secret/new")).data).toEqual({ password: btoa("first-value"), theirs: btoa("1") });
  expect((await kubectl.get("secret/old")).data).toEqual({ password: btoa("first-value") });
  expect(await annotations()).not.toContain(LAST_APPLIED);
  expect(
    JSON.parse((await kubectl.get("secret/old")).metadata.annotations["terraform-provider-k8s/last-applied-keys"]).data,
  ).toEqual({
    password: "(omitted)",
  });

  await terraform.run(["state", "rm", "k8s_manifest.test"]);
  await terraform.run(["import", "k8s_manifest.test", "secret/new;secret/old"]);
  await terraform.emptyPlan();
});

test("a kubectl that does not know a field merges by the server's schema", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const complaint = 'error: unable to find api field in struct PodSpec for the json field \\"resources\\"';
  const shim = await createShim(
    workspace,
    `case "$*" in *--openapi-patch=false*) echo "${complaint}" >&2; exit 1;; esac`,
  );
  for (const data of [{ a: "1" }, { b: "2" }]) {
    await declare([configMap("a", data)], "", shim.providerBlock);
    await terraform.apply();
    expect((await kubectl.get("configmap/a")).data).toEqual(data);
  }
});

test("a field that the server drops is reported", async ({ expect }) => {
  const { declare, terraform } = await createWorkspace();
  // Its feature gate is off by default.
  const gated = idle("web", { lifecycle: { stopSignal: "SIGUSR1" }, args: [] }, { os: { name: "linux" } });
  await declare([gated, object("v1", "ServiceAccount", "plain")]);
  expect(await terraform.apply()).toMatch(/Deployment\/\w+\/web lacks fields that the content declares.*lifecycle/);
});
