import { readFile } from "node:fs/promises";
import { test } from "vitest";
import { documents } from "../support/kubectl.ts";
import { configMap, deployment, imageOf, object } from "../support/objects.ts";
import { createWorkspace } from "../support/workspace.ts";

const moved = (from, to) => `moved {\nfrom = ${from}\nto = ${to}\n}\n`;

/** Writes a state of another provider's k8s_manifest, and points it at this provider. */
async function replaceProvider({ terraform, write }, author, attributes) {
  await terraform.init();
  const instances = [{ schema_version: 0, attributes, private: btoa("null") }];
  const resource = {
    mode: "managed",
    type: "k8s_manifest",
    name: "test",
    provider: `provider["registry.terraform.io/${author}/k8s"]`,
    instances,
  };
  await write(
    "terraform.tfstate",
    JSON.stringify({ version: 4, terraform_version: "1.0.0", serial: 1, lineage: "old", resources: [resource] }),
  );
  await terraform.run(["state", "replace-provider", "-auto-approve", `${author}/k8s`, "terraform.local/local/k8s"]);
}

test.for(["terraform", "tofu"])(
  "%s moves from alekc/kubectl: for_each, override_namespace and apply_only",
  async (program, { expect }) => {
    const { configure, terraform, kubectl, namespace, kubeconfig, write } = await createWorkspace({ program });
    await write(
      "providers_override.tf",
      'terraform {\nrequired_providers {\nkubectl = { source = "registry.terraform.io/hashicorp/kubectl" }\n}\n}',
    );
    const objects = (image, data) => ({ web: deployment("web", { image }), settings: configMap("settings", data) });
    const locals = (...args) =>
      `locals { objects = jsondecode(${JSON.stringify(JSON.stringify(objects(...args)))}) }\n`;
    const precious = JSON.stringify(JSON.stringify(configMap("precious", undefined, { namespace })));
    await configure(`${locals("web:1", { stays: "1", leaves: "2" })}
    provider "kubectl" { config_path = "${kubeconfig}" }
    resource "kubectl_manifest" "each" {
      for_each           = local.objects
      yaml_body          = yamlencode(each.value)
      override_namespace = "${namespace}"
      wait_for_rollout   = false
    }
    resource "kubectl_manifest" "precious" {
      yaml_body  = ${precious}
      apply_only = true
    }`);
    await terraform.apply();
    const uids = () => kubectl("get", "deployments,configmaps", "-o", "jsonpath={..uid}");
    const before = await uids();

    const ours = (...args) =>
      configure(`${locals(...args)}
      resource "k8s_manifest" "each" {
        for_each  = local.objects
        content   = yamlencode(each.value)
        namespace = "${namespace}"
        wait      = false
      }
      resource "k8s_manifest" "precious" { content = ${precious} }
      ${moved("kubectl_manifest.each", "k8s_manifest.each")}${moved("kubectl_manifest.precious", "k8s_manifest.precious")}`);
    await ours("web:1", { stays: "1", leaves: "2" });
    expect(await terraform.apply()).toContain("0 added, 1 changed, 0 destroyed");
    await ours("web:2", { stays: "1" });
    await terraform.apply();
    expect(await uids()).toBe(before);
    expect(imageOf(await kubectl.get("deployment/web"))).toBe("web:2");
    expect((await kubectl.get("configmap/settings")).data).toEqual({ stays: "1" });
    await terraform.destroy();
    expect(await kubectl.names("deployments,configmaps")).toEqual(["configmap/precious"]);
  },
);

test("moves from hashicorp/kubernetes, and removes fields that later leave", async ({ expect }) => {
  const { configure, declare, terraform, kubectl, namespace, kubeconfig } = await createWorkspace();
  const settings = (data) => configMap("settings", data, { namespace });
  await configure(`
    provider "kubernetes" { config_path = "${kubeconfig}" }
    resource "kubernetes_manifest" "old" { manifest = ${JSON.stringify(settings({ stays: "1", leaves: "2" }))} }`);
  await terraform.apply();
  const uid = await kubectl.uid("configmap/settings");
  await declare([settings({ stays: "1", leaves: "2" })], "", moved("kubernetes_manifest.old", "k8s_manifest.test"));
  expect(await terraform.apply()).toContain("0 added, 0 changed, 0 destroyed");
  await declare([settings({ stays: "1" })]);
  await terraform.apply();
  expect(await kubectl.get("configmap/settings")).toMatchObject({ metadata: { uid }, data: { stays: "1" } });
  expect((await kubectl.get("configmap/settings")).data.leaves).toBeUndefined();
});

test.for([
  ["ericchiang", (namespace) => ({ id: `/api/v1/namespaces/${namespace}/configmaps/a` })],
  ["banzaicloud", (namespace) => ({ id: `${namespace}::v1::ConfigMap::a`, namespace, delete_cascade: null })],
])("opens the state of %s/k8s after replace-provider", async ([author, attributesFor], { expect }) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, namespace } = workspace;
  await kubectl.apply(configMap("a"));
  const uid = await kubectl.uid("configmap/a");
  await declare([configMap("a")], `namespace = "${namespace}"`);
  await replaceProvider(workspace, author, { ...attributesFor(namespace), content: documents(configMap("a")) });
  expect(await terraform.apply()).toContain("0 added, 0 changed, 0 destroyed");
  expect((await terraform.attributes()).inventory).toMatchObject([{ namespace, uid }]);
  await terraform.destroy();
  expect(await kubectl.names("configmaps")).toEqual([]);
});

test("a cluster-scoped object to which the old state gave a namespace survives an apply without refresh", async ({
  expect,
}) => {
  const workspace = await createWorkspace();
  const { declare, terraform, kubectl, namespace } = workspace;
  const clusterRole = object("rbac.authorization.k8s.io/v1", "ClusterRole", namespace);
  await kubectl.apply(clusterRole);
  const uid = await kubectl.uid(`clusterrole/${namespace}`);
  await declare([clusterRole], 'cascade = "foreground"');
  const id = `default::${clusterRole.apiVersion}::ClusterRole::${namespace}`;
  await replaceProvider(workspace, "banzaicloud", { id, content: documents(clusterRole) });
  await terraform.apply("-refresh=false");
  expect(await kubectl.uid(`clusterrole/${namespace}`)).toBe(uid);
  expect((await terraform.attributes()).inventory).toMatchObject([{ namespace: "", uid }]);
});

// Never regenerate these files. A release that changes the format adds a folder beside them.
test.for([["v1", ["state.json", "state-short-notes.json"]]])(
  "opens a stored %s state, and honours the marks that went with it",
  async ([version, states], { expect }) => {
    const { configure, terraform, kubectl, write } = await createWorkspace();
    const fixture = (name) => readFile(new URL(`../fixtures/state/${version}/${name}`, import.meta.url), "utf8");
    await configure(await fixture("resources.tf"));
    for (const state of states) {
      await kubectl("delete", "namespace", `state-${version}`, "--ignore-not-found");
      await kubectl.run(["create", "-f", "-", "-n", `state-${version}`], { input: await fixture("cluster.json") });
      await write("terraform.tfstate", await fixture(state));
      await terraform.emptyPlan();
      await terraform.destroy();
      expect(await kubectl.names("configmaps,secrets", "-n", `state-${version}`)).toEqual(["configmap/adopted"]);
    }
  },
);

test("opens a stored state with holders, overrides, an export and a patch", async ({ expect }) => {
  const { configure, terraform, kubectl, write } = await createWorkspace();
  const fixture = (name) => readFile(new URL(`../fixtures/state/v1-shared/${name}`, import.meta.url), "utf8");
  const inNamespace = ["-n", "state-v1-shared"];
  await configure(await fixture("resources.tf"));
  // kubectl create would write the last-applied annotations anew.
  const restore = ["apply", "--server-side", "--field-manager=fixture", "-f", "-", ...inNamespace];
  await kubectl.run(restore, { input: await fixture("cluster.json") });
  // A patch knows its object by the uid, which no fixture can set.
  const { uid } = (await kubectl.get("configmap/theirs", ...inNamespace)).metadata;
  await write(
    "terraform.tfstate",
    (await fixture("state.json")).replaceAll("7e238792-c468-403b-8788-1bf60f331419", uid),
  );
  await terraform.emptyPlan();
  await terraform.destroy("-target=k8s_manifest.other");
  expect(await kubectl.names("configmaps", ...inNamespace)).toContain("configmap/shared");
  await terraform.destroy();
  expect(await kubectl.names("configmaps,secrets", ...inNamespace)).toEqual(["configmap/theirs"]);
  expect((await kubectl.get("configmap/theirs", ...inNamespace)).data).toEqual({ key: "original" });
});
