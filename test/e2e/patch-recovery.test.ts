import { readFile } from "node:fs/promises";
import { test } from "vitest";
import { configMap, deployment, object, secret } from "../support/objects.ts";
import { containerOf, containerPatch, contentOf, declarePatches, variables } from "../support/patches.ts";
import { startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const CREATE_FIRST = "lifecycle { create_before_destroy = true }";

test.for(["SIGINT", "SIGKILL"])("%s after a write has landed loses no earlier value", async (signal, context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  await kubectl.create(deployment("web", { env: variables({ A: "old", B: "old", C: "old" }) }, { replicas: 0 }));
  await kubectl.create(secret("s", { a: "first-secret" }));
  const before = await contentOf(kubectl, "deployment/web");
  const declare = (env, ...more) =>
    declarePatches(workspace, {
      test: [containerPatch("web", { env: variables(env), livenessProbe: { tcpSocket: { port: 1 } } }), ...more],
    });
  const env = async () =>
    containerOf(await kubectl.get("deployment/web"))
      .env.map(({ name, value }) => `${name}=${value}`)
      .join(" ");
  const token = async () => atob((await kubectl.get("secret/s")).data.a);
  async function interrupt(command, hasLanded, address = "/") {
    gateway.fault = ({ isWrite, url }) => (isWrite && url.includes(address) ? "hold answer" : undefined);
    const running = terraform.start([command, "-auto-approve"], { detached: true });
    await until(hasLanded);
    process.kill(-running.pid, signal);
    await running;
    gateway.fault = () => undefined;
  }
  const hidden = secret("s", { a: "second-secret" });

  await declare({ A: "new" }, hidden);
  await terraform.init();
  await interrupt("apply", async () => (await env()).includes("new") && (await token()) === "second-secret");
  expect(JSON.stringify((await kubectl.get("secret/s")).metadata)).not.toMatch(
    new RegExp(`-secret|${btoa("first-secret")}`),
  );
  const isWarned = /Secret\/\w+\/s has fields whose earlier value is not known.*data\.a/.test(await terraform.apply());
  expect(isWarned).toBe(signal === "SIGKILL");

  await declare({ A: "new", B: "new" }, hidden);
  await interrupt("apply", async () => (await env()) === "A=new B=new C=old");
  await terraform.apply();
  // The content goes back before the run that added a field is repeated.
  await declare({ A: "new", B: "new", C: null }, hidden);
  await interrupt("apply", async () => (await env()) === "A=new B=new");
  await declare({ A: "new", B: "new" }, hidden);
  await terraform.apply();
  expect(await env()).toBe("A=new B=new C=old");
  await terraform.emptyPlan();

  await kubectl.create(configMap("added"));
  await declare({ A: "new", B: "new" }, hidden, configMap("added", { key: "new" }));
  await interrupt("apply", async () => (await kubectl.get("configmap/added")).data.key === "new", "/configmaps/");
  await declare({ A: "new", B: "new" }, hidden);
  await terraform.apply();
  expect((await kubectl.get("configmap/added")).data).toEqual({ key: "value" });

  await interrupt("destroy", async () => !(await env()).includes("new"));
  expect(await terraform.destroy()).not.toContain("not wholly restored");
  expect(await contentOf(kubectl, "deployment/web")).toEqual(before);
  expect(await token()).toBe(signal === "SIGKILL" ? "second-secret" : "first-secret");
  expect((await kubectl.get("secret/s")).metadata.annotations).toBeUndefined();
});

test("a 503 and a lost answer at each write change nothing", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  await kubectl.create(secret("s", { a: "first-a", b: "first-b" }));
  const before = await contentOf(kubectl, "secret/s");
  for (const data of [{ a: "second-a" }, { b: "second-b" }, undefined]) {
    const faults = [503, "drop answer"];
    gateway.fault = ({ isWrite }) => (isWrite ? faults.shift() : undefined);
    await declarePatches(workspace, data ? { test: [secret("s", data)] } : {});
    expect(await terraform.apply()).not.toMatch(/not known|not wholly/);
    expect(faults).toEqual([]);
    const stored = Object.entries((await kubectl.get("secret/s")).data).map(([key, text]) => [key, atob(text)]);
    expect(Object.fromEntries(stored)).toEqual({ a: "first-a", b: "first-b", ...data });
  }
  expect(await contentOf(kubectl, "secret/s")).toEqual(before);
});

test("repairs reach what kubectl patch does not, and a replacement that is created first holds", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { terraform, kubectl, namespace } = workspace;
  const [tcp, udp] = ["TCP", "UDP"].map((protocol) => ({ name: protocol.toLowerCase(), port: 443, protocol }));
  const ports = (...list) => object("v1", "Service", "web", { spec: { ports: list } });
  const fromField = { name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } };
  await kubectl.create(
    ports(tcp),
    deployment("web", { env: [fromField, ...variables({ HOST: "db" })] }, { replicas: 0 }),
  );
  await kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=baseline");
  const snapshot = () => Promise.all(["service/web", "deployment/web"].map((name) => contentOf(kubectl, name)));
  const before = await snapshot();
  const env = variables({ NODE: "one", DSN: "$(HOST):5432" });
  const workload = containerPatch("web", { env, securityContext: { privileged: true } });
  workload.spec.strategy = { type: "Recreate" };
  await declarePatches(workspace, { test: [ports(udp), workload, CREATE_FIRST] });
  const output = await terraform.apply();
  expect(output).toMatch(/The API server warns about Deployment\/\w+\/web.*PodSecurity/);
  expect(output).toMatch(/live values will be replaced.*env\[name=NODE\].valueFrom/);
  const patched = await snapshot();
  expect(patched[0].spec.ports).toMatchObject([tcp, udp]);
  expect(containerOf(patched[1]).env).toEqual(variables({ NODE: "one", HOST: "db", DSN: "$(HOST):5432" }));
  expect(patched[1].spec.strategy).toEqual({ type: "Recreate" });

  expect(await terraform.apply("-replace=k8s_patch.test")).not.toMatch(/two patches|not wholly|not known/);
  expect(await snapshot()).toEqual(patched);
  expect(await kubectl.names("replicasets")).toHaveLength(2);
  await terraform.emptyPlan();
  await terraform.destroy();
  const marked = (await kubectl.get("service/web", "deployment/web")).items.map(({ metadata }) => metadata.annotations);
  expect(JSON.stringify(marked)).not.toContain("patch.");
  expect(await snapshot()).toEqual(before);
});

// Never regenerate these files. A release that changes the format adds a folder beside them.
test.for([
  ["destroyed", ""],
  ["replaced", CREATE_FIRST],
])("opens a stored patch-v1 state, which restores when it is %s", async ([fate, lifecycle], { expect }) => {
  const { configure, terraform, kubectl, write, namespace } = await createWorkspace();
  const fixture = async (name) => {
    const text = await readFile(new URL(`../fixtures/state/patch-v1/${name}`, import.meta.url), "utf8");
    return text.replaceAll("state-patch-v1", namespace);
  };
  await configure((await fixture("resources.tf")).replace(/\}\s*$/, `${lifecycle}\n}\n`));
  let state = await fixture("state.json");
  for (const item of JSON.parse(await fixture("cluster.json")).items.slice(1)) {
    // The fixture has no managedFields. These stand for the ones that the patch left.
    const input = JSON.stringify(item);
    await kubectl.run(["create", "-f", "-", "--field-manager=terraform-provider-k8s-patch"], { input });
    state = state.replaceAll(item.metadata.uid, await kubectl.uid(`${item.kind}/${item.metadata.name}`));
  }
  await write("terraform.tfstate", state);
  expect(await terraform.emptyPlan()).not.toContain("Warning");

  if (fate === "replaced") {
    expect(await terraform.apply("-replace=k8s_patch.test")).toMatch(
      /keys has fields whose earlier value is not known/,
    );
    expect(containerOf(await kubectl.get("deployment/web")).env).toContainEqual({ name: "CHANGED", value: "new" });
  }
  await terraform.destroy();
  const web = await kubectl.get("deployment/web");
  expect(containerOf(web).env).toEqual(variables({ KEPT: "old", REMOVED: "old", CHANGED: "old" }));
  expect(containerOf(web).ports).toEqual([{ containerPort: 53, protocol: "UDP" }]);
  expect(containerOf(web).livenessProbe).toBeUndefined();
  expect(Object.keys(web.metadata.annotations)).toEqual(["deployment.kubernetes.io/revision"]);
  if (fate === "destroyed") expect((await kubectl.get("secret/keys")).data).toEqual({ token: btoa("first-token") });
});
