import { test } from "vitest";
import { createShim } from "../support/kubectl-shim.ts";
import {
  ADOPTED,
  claim,
  configMap,
  deployment,
  job,
  namespaceObject,
  object,
  secret,
  withPodSpec,
  workload,
} from "../support/objects.ts";
import { beforeWriting, startGateway } from "../support/servers.ts";
import { createWorkspace } from "../support/workspace.ts";

const importBlock = (id) => `import {\nto = k8s_manifest.test\nid = ${JSON.stringify(id)}\n}\n`;
const idle = (name, container, spec, metadata) => deployment(name, container, { replicas: 0, ...spec }, metadata);
const scaler = (name) =>
  object("autoscaling/v2", "HorizontalPodAutoscaler", name, {
    spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name } },
  });

test("a plan names what a new namespace, a prune or an immutable change deletes", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const other = `${namespace}-b`;
  await kubectl("create", "namespace", other);
  const stable = [workload("StatefulSet", "db", {}, { replicas: 0 }), secret("db", { a: "b" })];
  const many = Array.from({ length: 23 }, (_, index) => configMap(`c${index}`));
  await declare([...stable, job("migrate"), ...many], `namespace = "${namespace}"`);
  await terraform.apply();

  await declare([...stable, job("migrate", "migrate:2")], `namespace = "${namespace}"`);
  const pruning = await terraform.apply();
  expect(pruning).toMatch(/Warning: Will be deleted: (ConfigMap\/\w+\/c\d+,? ){20}and 3 more/);
  expect(pruning).toContain("unless another resource declares it");
  expect(pruning).toContain(`Warning: Will be recreated: Job/${namespace}/migrate`);

  const named = `Will be deleted: Job/${namespace}/migrate, StatefulSet/${namespace}/db, Secret/${namespace}/db`.split(
    /[:,] /,
  );
  const later = `resource "terraform_data" "later" { input = "${other}" }`;
  for (const [value, more] of [
    ["terraform_data.later.output", later],
    [`"${other}"`, ""],
  ]) {
    await declare([...stable, job("migrate", "migrate:2")], `namespace = ${value}`, more);
    const [summary] = (await terraform.changedPlan()).match(/Will be deleted: .*? with k8s_manifest/);
    for (const part of named) expect(summary).toContain(part);
  }
});

test("a selector with a namespace consents to nothing that is in none", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const [inner, consent] = [`${namespace}-inner`, `allow_prune = ["*/${namespace}/*"]`];
  await declare([namespaceObject(inner), claim("data")]);
  await terraform.apply();
  await declare([], consent);
  expect(await terraform.failedPlan()).toContain(`allow_prune = ["namespace/${inner}"]`);
  await declare([namespaceObject(inner)], consent);
  await terraform.apply();
  expect(await kubectl.names("pvc")).toEqual([]);
});

test("what a label import brings and no content declares is released", async ({ expect }) => {
  const { declare, terraform, kubectl, namespace } = await createWorkspace();
  const [other, labels] = [`${namespace}-b`, { team: namespace }];
  await kubectl("create", "namespace", other);
  await kubectl("create", "configmap", "a", "-n", other);
  await kubectl("label", "configmap/a", "-n", other, `team=${namespace}`);
  await kubectl.apply(configMap("a", undefined, { labels }), configMap("named", undefined, { labels }));
  const args = [`namespace = "${namespace}"`, importBlock(`label:team=${namespace};configmap/named`)];
  await declare([configMap("a", undefined, { labels })], ...args);
  const output = await terraform.apply();
  expect(output).toContain(`ConfigMap/${other}/a will be released, not deleted`);
  expect(output).toContain(`Will be deleted: ConfigMap/${namespace}/named`);
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
  expect(await kubectl.names("configmaps", "-n", other)).toEqual(["configmap/a"]);
});

test("chatter on kubectl's standard error sends no error to the wrong object", async ({ expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const shim = await createShim(workspace, 'case "$1" in apply|proxy) echo "Renewing the token" >&2;; esac');
  const declareBoth = (...objects) => declare(objects, 'allow_recreate = ["*"]', shim.providerBlock);
  await declareBoth(idle("a"), idle("b"));
  await terraform.apply();
  const before = await Promise.all(["deployment/a", "deployment/b"].map(kubectl.uid));
  await declareBoth(
    idle("a", {}, {}, { labels: { new: "1" } }),
    idle("b", {}, { selector: { matchLabels: { app: "c" } } }),
  );
  expect(await terraform.apply()).toMatch(/Will be recreated: Deployment\/\w+\/b with/);
  const after = await Promise.all(["deployment/a", "deployment/b"].map(kubectl.uid));
  expect(after.map((uid, index) => uid === before[index])).toEqual([true, false]);
});

test("an object that someone makes or remakes just before a write never counts as created here", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  beforeWriting(gateway, "raced", () => kubectl("create", "configmap", "raced"));
  const declareWith = (key) =>
    declare(
      [configMap("raced"), configMap("remade", { key }), configMap("own")],
      "server_side = true\nforce_conflicts = true",
    );
  await declareWith("1");
  expect(await terraform.apply()).toMatch(/ConfigMap\/\w+\/raced already exists and will be adopted/);

  beforeWriting(gateway, "remade", async () => {
    await kubectl("delete", "configmap", "remade");
    await kubectl("create", "configmap", "remade");
  });
  await declareWith("2");
  expect(await terraform.apply()).toMatch(/ConfigMap\/\w+\/remade was recreated outside Terraform/);
  expect((await kubectl.get("configmap/remade")).metadata.annotations[ADOPTED]).toBe("true");
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/raced", "configmap/remade"]);
});

test("an object that someone recreates just before its delete survives, and so does one with Helm's Keep", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  const kept = configMap("kept", undefined, { annotations: { "helm.sh/resource-policy": "Keep" } });
  await declare([claim("remade"), configMap("remade"), kept]);
  await terraform.apply();
  beforeWriting(gateway, "remade", async () => {
    await kubectl("delete", "pvc,configmap", "remade");
    await kubectl.create(claim("remade"), configMap("remade"));
  });
  await terraform.destroy();
  expect(await kubectl.names("configmaps,pvc")).toEqual([
    "configmap/kept",
    "configmap/remade",
    "persistentvolumeclaim/remade",
  ]);
  expect((await kubectl.get("pvc/remade")).metadata.deletionTimestamp).toBeUndefined();
});

test("adopting names the live fields that go or change, and none of their values", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const cpu = { resources: { requests: { cpu: 0.5 } } };
  await kubectl.apply(
    configMap("a", { old: "old-value", both: "old-value" }),
    secret("s", { password: "old-value" }),
    idle("web", { ...cpu, env: [{ name: "GOES", value: "old-value" }] }),
  );
  await declare([configMap("a", { added: "1", both: "2" }), secret("s", { token: "new-value" }), idle("web", cpu)]);
  const plan = await terraform.apply();
  expect(plan).toMatch(/ConfigMap\/\w+\/a: data.both is changed data.old is removed/);
  expect(plan).toMatch(/Secret\/\w+\/s: data.password is removed/);
  expect(plan).toMatch(/web: spec.template.spec.containers\[name=main\].env\[name=GOES\] is removed/);
  expect(plan).not.toMatch(/old-value|cpu is changed/);
  expect(Object.keys((await kubectl.get("secret/s")).data)).toEqual(["token"]);
});

test.for(["", "server_side = true"])(
  "replicas that leave a document stay under an autoscaler (%s)",
  async (mode, { expect }) => {
    const { declare, terraform, kubectl } = await createWorkspace();
    const names = ["beside", "elsewhere", "alone"];
    const documents = (spec) => [
      ...names.map((name) => deployment(name, {}, { paused: true, ...spec })),
      scaler("beside"),
    ];
    await kubectl.create(scaler("elsewhere"));
    await declare(documents({ replicas: 3 }), mode);
    await terraform.apply();
    expect(await terraform.emptyPlan()).toMatch(
      /Deployment\/\w+\/beside declares replicas, and an autoscaler targets it/,
    );
    await kubectl("scale", "deployment/beside", "--replicas=7");
    await declare(documents({}), mode);
    await terraform.apply();
    await declare(documents({ minReadySeconds: 1 }), mode);
    await terraform.apply();
    const lives = await Promise.all(names.map((name) => kubectl.get(`deployment/${name}`)));
    expect(lives.map(({ spec }) => spec.replicas)).toEqual([7, 3, 1]);
    expect(await terraform.emptyPlan()).not.toContain("Warning");
  },
);

test("what others have put in a map or a list stays when the content's last entry leaves it", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  const empty = (labels) => object("v1", "Secret", "s", { data: null }, { labels });
  const web = withPodSpec(idle("web", { env: [{ name: "OURS", value: "1" }] }), { nodeSelector: { ours: "1" } });
  await declare([configMap("a", { ours: "1" }, { labels: { ours: "1" } }), empty({ v: "1" }), web]);
  await terraform.apply();
  await kubectl.patch("configmap/a", { data: { theirs: "2" }, metadata: { labels: { theirs: "2" } } });
  await kubectl.patch("secret/s", { stringData: { theirs: "2" } });
  await kubectl("set", "env", "deployment/web", "THEIRS=2");
  await kubectl.patch("deployment/web", { spec: { template: { spec: { nodeSelector: { theirs: "2" } } } } });
  await terraform.emptyPlan();

  await declare([object("v1", "ConfigMap", "a"), empty({ v: "2" }), idle("web")]);
  await terraform.apply();
  const { data, metadata } = await kubectl.get("configmap/a");
  expect([data, metadata.labels]).toEqual([{ theirs: "2" }, { theirs: "2" }]);
  expect((await kubectl.get("secret/s")).data).toEqual({ theirs: btoa("2") });
  const { containers, nodeSelector } = (await kubectl.get("deployment/web")).spec.template.spec;
  expect([containers[0].env, nodeSelector]).toEqual([[{ name: "THEIRS", value: "2" }], { theirs: "2" }]);
  await terraform.emptyPlan();
});

test("objects that are missing at another address get a warning, and those that are there none", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, cluster } = workspace;
  await declare([configMap("a")]);
  await terraform.apply();
  await startGateway(context, workspace);
  expect(await terraform.emptyPlan()).not.toContain("Warning");
  await kubectl("delete", "configmap/a");
  const plan = await terraform.changedPlan();
  expect(plan).toContain("this may be the wrong cluster");
  expect(plan).toContain(`the API server at ${cluster.server},`);
});

test("content that cannot be read blocks no destroy without a refresh", async ({ expect }) => {
  const { declare, terraform, kubectl } = await createWorkspace();
  await declare([configMap("a")]);
  await terraform.apply();
  await declare(["kind: [broken"]);
  expect((await terraform.run(["validate"])).all).toMatch(/Warning: The content will fail the plan: Document 1/);
  expect(await terraform.failedDestroy()).toContain("invalid YAML");
  await terraform.destroy("-refresh=false");
  expect(await kubectl.names("configmaps")).toEqual([]);
});
