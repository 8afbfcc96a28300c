import { test } from "vitest";
import { configMap, namespaceObject, object } from "../support/objects.ts";
import { startGateway } from "../support/servers.ts";
import { until } from "../support/until.ts";
import { createWorkspace } from "../support/workspace.ts";

const clusterRole = (name) => object("rbac.authorization.k8s.io/v1", "ClusterRole", name);
const homeless = configMap("homeless", undefined, { namespace: "no-such-namespace" });

test.for(["false", "true"])(
  "an object goes with the last tenant that declares it (server_side = %s)",
  async (mode, { expect }) => {
    const { configure, terraform, kubectl, namespace } = await createWorkspace();
    const name = `clusterrole/${namespace}`;
    const declare = (tenants, objects = [clusterRole(namespace)]) =>
      configure(`resource "k8s_manifest" "tenant" {
      for_each    = toset(${JSON.stringify(tenants)})
      content     = ${JSON.stringify(JSON.stringify(objects))}
      server_side = ${mode}
    }`);
    // More than Terraform applies at once, so that their marks cross. That must not count as drift.
    await declare([..."abcdefghijklmn"]);
    await terraform.apply();
    const uid = await kubectl.uid(name);
    expect(await terraform.emptyPlan()).not.toContain("Warning");

    await declare(["a", "b"]);
    const output = await terraform.apply();
    expect(output).toContain(`kubectl delete clusterrole.rbac.authorization.k8s.io/${namespace}`);
    expect(output).not.toContain("Will be deleted");
    expect(await kubectl.uid(name)).toBe(uid);
    await terraform.emptyPlan();

    await declare(["a", "b"], []);
    expect(await terraform.changedPlan()).toContain(`Will be deleted: ClusterRole/${namespace}`);
    await terraform.apply();
    expect(await kubectl.uid(name)).toBeUndefined();
  },
);

const admission = (kind, name, rest) => object("admissionregistration.k8s.io/v1", kind, name, rest);
const updatesOfFrozen = (namespace) => ({
  namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
  objectSelector: { matchLabels: { frozen: "yes" } },
});
const UPDATES = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["configmaps"] }];
const REFUSERS = {
  "a policy": (name) => [
    admission("ValidatingAdmissionPolicy", name, {
      spec: {
        matchConstraints: { ...updatesOfFrozen(name), resourceRules: UPDATES },
        validations: [{ expression: "false" }],
      },
    }),
    admission("ValidatingAdmissionPolicyBinding", name, { spec: { policyName: name, validationActions: ["Deny"] } }),
  ],
  "a webhook that is down": (name) => [
    admission("ValidatingWebhookConfiguration", name, {
      webhooks: [
        {
          name: "down.example.com",
          clientConfig: { service: { namespace: name, name: "absent" } },
          sideEffects: "None",
          admissionReviewVersions: ["v1"],
          rules: UPDATES,
          ...updatesOfFrozen(name),
        },
      ],
    }),
  ],
};

test.for(Object.keys(REFUSERS))(
  "a create ends and holds its objects, though %s refuses updates of the first",
  async (refuser, { expect }) => {
    const [one, two] = await Promise.all([createWorkspace(), createWorkspace()]);
    const { kubectl, namespace } = one;
    const frozen = (name) => configMap(name, undefined, { namespace, labels: { frozen: "yes" } });
    await kubectl.create(frozen("probe"), ...REFUSERS[refuser](namespace));
    const probe = ["annotate", "configmap/probe", "a=b", "--dry-run=server"];
    await until(() =>
      kubectl(...probe).then(
        () => false,
        () => true,
      ),
    );
    const shared = configMap("b", undefined, { namespace });
    await Promise.all([one.declare([frozen("a"), shared]), two.declare([shared])]);
    await one.terraform.apply();
    await two.terraform.apply();
    await two.terraform.destroy();
    await one.terraform.emptyPlan();
    await one.terraform.destroy();
    expect(await kubectl.names("configmaps")).toEqual(["configmap/probe"]);
  },
);

test("two states share an object, say so even if they race, and an import ends the sharing", async ({ expect }) => {
  const [one, two] = await Promise.all([createWorkspace(), createWorkspace()]);
  const { kubectl, namespace } = one;
  const objects = ["a", "b"].map((name) => configMap(name, undefined, { namespace }));
  await Promise.all([one, two].map(({ declare }) => declare(objects)));
  const outputs = await Promise.all([one, two].map(({ terraform }) => terraform.apply()));
  expect(outputs.join()).toContain("has another owner");
  await one.terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual(["configmap/a", "configmap/b"]);
  await two.terraform.emptyPlan();

  await one.terraform.run(["import", "k8s_manifest.test", "configmap/a;configmap/b"]);
  await one.terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("a move that Terraform may run in the wrong order says so, and keep makes it safe", async ({ expect }) => {
  const { configure, resource, terraform, kubectl, namespace } = await createWorkspace();
  const inner = namespaceObject(`${namespace}-inner`);
  const moving = configMap("moving");
  await configure(await resource("from", [moving, inner]));
  await terraform.apply();
  const uid = await kubectl.uid("configmap/moving");

  await configure(await resource("renamed", [moving, inner]));
  const rename = await terraform.changedPlan();
  expect(rename).toMatch(/Will be deleted: Namespace\/\S+ .*unless another resource declares it/);
  expect(rename).toMatch(/may be deleted first .*keep/);
  expect(rename).not.toContain("will be taken over");

  const taker = await resource("to", [moving], "depends_on = [k8s_manifest.from]");
  await configure((await resource("from", [inner])) + taker);
  const move = await terraform.changedPlan();
  expect(move).toContain(`Will be deleted: ConfigMap/${namespace}/moving`);
  expect(move).toMatch(/ConfigMap\/\w+\/moving has another owner, and may be deleted first .*keep/);
  await configure((await resource("from", [inner], 'keep = ["configmap/moving"]')) + taker);
  await terraform.apply();
  expect(await kubectl.uid("configmap/moving")).toBe(uid);
});

test("a list that loses its first element recreates nothing while the calls run side by side", async ({ expect }) => {
  const { configure, terraform, kubectl } = await createWorkspace();
  const declare = (names) =>
    configure(`locals { objects = ${JSON.stringify(names.map((name) => JSON.stringify(configMap(name))))} }
    resource "k8s_manifest" "each" {
      count   = length(local.objects)
      content = local.objects[count.index]
    }`);
  const uids = async () => (await kubectl.get("configmaps")).items.map(({ metadata }) => metadata.uid);
  await declare(["a", "b", "c", "d", "e"]);
  await terraform.apply();
  const before = await uids();
  await declare(["b", "c", "d", "e"]);
  expect(await terraform.apply()).toContain("may be deleted first");
  expect(await uids()).toEqual(before.slice(1));
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("an object whose taker fails stays in the state that has it", async (context) => {
  const { expect } = context;
  const workspace = await createWorkspace();
  const { configure, resource, terraform, kubectl } = workspace;
  const gateway = await startGateway(context, workspace);
  const moving = configMap("moving");
  await configure((await resource("from", [moving])) + (await resource("to", [])));
  await terraform.apply();
  const uid = await kubectl.uid("configmap/moving");
  await configure((await resource("from", [])) + (await resource("to", [moving])));
  gateway.fault = ({ isWrite, method }) => (isWrite && method === "PATCH" ? 403 : undefined);
  expect(await terraform.failedApply()).toMatch(/ConfigMap\/\w+\/moving stays in this resource for now/);
  expect((await terraform.attributes("from")).inventory).toMatchObject([{ uid }]);

  gateway.fault = () => undefined;
  await terraform.apply();
  expect((await terraform.attributes("to")).inventory).toMatchObject([{ uid }]);
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("a failed create names what an unknown content may leave behind, and untaint spares the retry", async ({
  expect,
}) => {
  const { configure, declare, terraform, kubectl } = await createWorkspace();
  const declareUnknown = (objects) =>
    configure(`resource "terraform_data" "text" { input = ${JSON.stringify(JSON.stringify(objects))} }
      resource "k8s_manifest" "test" { content = terraform_data.text.output }`);
  await declareUnknown([configMap("dropped"), homeless]);
  await terraform.failedApply();
  await declareUnknown([configMap("other")]);
  expect(await terraform.apply()).toMatch(/ConfigMap\/\w+\/dropped is left for the retry.*untracked/);
  await terraform.destroy();

  const guard = "lifecycle { prevent_destroy = true }";
  await declare([configMap("a"), homeless], guard);
  await terraform.failedApply();
  const uid = await kubectl.uid("configmap/a");
  await declare([configMap("a"), configMap("b")], guard);
  expect(await terraform.failedPlan()).toContain("prevent_destroy");
  await terraform.run(["untaint", "k8s_manifest.test"]);
  await terraform.apply();
  expect((await terraform.attributes()).inventory).toMatchObject([{ uid }, { name: "b" }]);
  await terraform.emptyPlan();
});
