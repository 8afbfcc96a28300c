import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { Agent, request } from "node:https";
import { afterAll, beforeAll, describe, test } from "vitest";
import { startControlPlane } from "../../scripts/control-plane.ts";
import { createKubectl } from "../support/kubectl.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap } from "../support/objects.ts";
import { startGateway } from "../support/servers.ts";
import { createWorkspace } from "../support/workspace.ts";

describe("several clusters in one provider block", () => {
  let second;
  beforeAll(async () => {
    second = await startControlPlane();
  });
  afterAll(() => second.stop());

  test("each entry leads to its own cluster, and owes nothing to the block or the environment", async (context) => {
    const { expect } = context;
    const [home, east, west] = await Promise.all([
      createWorkspace(),
      createWorkspace(),
      createWorkspace({ cluster: second.access }),
    ]);
    const { configure, terraform } = home;
    const ambient = await startGateway(context, home);
    const shim = await createShim(home);
    await Promise.all([
      east.kubectl.create(configMap("a", { at: "east" })),
      west.kubectl.create(configMap("a", { at: "west" })),
    ]);
    const credential = {
      apiVersion: "client.authentication.k8s.io/v1beta1",
      kind: "ExecCredential",
      status: { token: second.access.token },
    };
    const reading = (names) =>
      configure(`
      resource "terraform_data" "later" { input = "${west.kubeconfig}" }
      provider "k8s" {
        kubectl_path = "${shim.path}"
        clusters = {
          east   = { config_path = "${east.kubeconfig}" }
          west   = { host = "${second.access.server}", insecure = true, exec = { command = "echo", args = [jsonencode(${JSON.stringify(credential)})] } }
          later  = { kubeconfig = terraform_data.later.output }
          unused = { kubeconfig = "${home.kubeconfig}" }
          vague  = { config_context = "local" }
        }
      }
      data "k8s_object" "a" {
        for_each    = toset(${JSON.stringify(names)})
        cluster     = each.key
        api_version = "v1"
        kind        = "ConfigMap"
        name        = "a"
        namespace   = each.key == "west" ? "${west.namespace}" : null
      }
      output "at" { value = [for one in data.k8s_object.a : one.object.data.at] }`);
    const env = { KUBE_CTX: "typo", KUBE_CONFIG_PATH: home.kubeconfig };
    await reading(["east", "west"]);
    expect((await terraform.run(["plan"], [0], { env })).all).toMatch(/"east",\s+\+ "west"/);
    expect((await shim.calls()).filter((call) => call.startsWith("proxy"))).toHaveLength(2);

    await reading(["later", "typo", "vague"]);
    const output = await terraform.failedPlan();
    expect(output).toContain('The settings of the cluster "later" are not known yet');
    expect(output).toContain('The provider has no cluster "typo"');
    expect(output).toContain('clusters["vague"] names no cluster');
    expect(ambient.requests).toEqual([]);
  });

  test("one for_each installs on all, and a new, unknown or lost cluster leaves the others alone", async (context) => {
    const { expect } = context;
    const onSecond = { cluster: second.access };
    const [east, west, third] = await Promise.all([
      createWorkspace(),
      createWorkspace(onSecond),
      createWorkspace(onSecond),
    ]);
    const { configure, terraform, write } = east;
    const gateway = await startGateway(context, west);
    const declare = async (paths, value) => {
      await write("app.json", JSON.stringify(configMap("a", { value })));
      await configure(`
        resource "terraform_data" "third" {
          count = ${"third" in paths ? 1 : 0}
          input = "${third.kubeconfig}"
        }
        locals { paths = { ${Object.entries(paths).map(([name, path]) => `${name} = ${path}`)} } }
        provider "k8s" { clusters = { for name, path in local.paths : name => { kubeconfig = path } } }
        resource "k8s_manifest" "app" {
          for_each = local.paths
          cluster  = each.key
          content  = file("app.json")
        }`);
    };
    const live = (field) =>
      Promise.all([east, west, third].map(async ({ kubectl }) => field(await kubectl.get("configmap/a"))));
    const values = () => live((one) => one?.data.value);
    const versions = async () => (await live((one) => one?.metadata.resourceVersion)).slice(0, 2);
    const two = { east: `"${east.kubeconfig}"`, west: `"${west.kubeconfig}"` };
    await declare(two, "1");
    await terraform.apply();
    expect(await values()).toEqual(["1", "1", undefined]);

    const before = await versions();
    const three = { ...two, third: "terraform_data.third[0].output" };
    await declare(three, "1");
    const output = await terraform.apply();
    expect(output).toContain("2 added, 0 changed, 0 destroyed");
    expect(output).not.toContain("Warning");
    expect([await values(), await versions()]).toEqual([["1", "1", "1"], before]);

    gateway.fault = () => 401;
    await declare(three, "2");
    expect((await terraform.failedPlan()).match(/(?<=with k8s_manifest.app\[")\w+/g)).toEqual(["west"]);
    await terraform.apply('-target=k8s_manifest.app["east"]');
    expect(await values()).toEqual(["2", "1", "1"]);
  });

  test("a change of cluster replaces a resource, and a new name for the same cluster does not", async ({ expect }) => {
    const [east, west] = await Promise.all([createWorkspace(), createWorkspace({ cluster: second.access })]);
    const { configure, resource, terraform, write, namespace } = east;
    await west.kubectl("create", "namespace", namespace);
    const kubectls = [east.kubectl, createKubectl(second.access, namespace)];
    for (const kubectl of kubectls) await kubectl.create(configMap("theirs"));
    await write("patch.json", JSON.stringify(configMap("theirs", { key: "patched" })));
    const declare = async (name, paths, more = "") => {
      const entries = Object.entries(paths).map(([key, path]) => `"${key}" = { kubeconfig = "${path}" }`);
      const args = `namespace = "${namespace}"\ncluster = ${JSON.stringify(name)}`;
      await configure(`provider "k8s" { clusters = { ${entries} } }
        ${await resource("test", [configMap("ours")], args)}
        resource "k8s_patch" "test" {\ncontent = file("patch.json")\n${args}\n}\n${more}`);
    };
    const live = () =>
      Promise.all(
        kubectls.map(async (kubectl) =>
          (await kubectl.get("configmaps")).items.map(({ metadata, data }) => `${metadata.name} ${data.key}`),
        ),
      );
    const [here, untouched] = [["ours value", "theirs patched"], ["theirs value"]];

    await declare(null, {});
    await terraform.apply();
    for (const name of ["east", "renamed"]) {
      await declare(name, { [name]: east.kubeconfig });
      expect(await terraform.apply()).toContain("0 added, 2 changed, 0 destroyed");
    }
    expect(await live()).toEqual([here, untouched]);

    for (const name of ["west", "renamed"]) {
      await declare(name, { west: west.kubeconfig });
      expect((await terraform.failedPlan()).match(/Error: The provider has no cluster "renamed"/g)).toHaveLength(2);
    }
    await declare("later", { renamed: east.kubeconfig, later: "not-written-yet" });
    expect(await terraform.changedPlan()).toContain("2 to add, 0 to change, 2 to destroy");
    const paths = { renamed: east.kubeconfig, "me@west": west.kubeconfig };
    await kubectls[1].apply(configMap("imported", { key: "value" }, { namespace }));
    const imported = await resource(
      "imported",
      [configMap("imported", { key: "value" }, { namespace })],
      'cluster = "me@west"',
    );
    await declare(
      "me@west",
      paths,
      `${imported}import {\nto = k8s_manifest.imported\nid = "me@west@configmap/${namespace}/imported"\n}`,
    );
    expect(await terraform.apply()).toMatch(/1 imported, 2 added, \d changed, 2 destroyed/);
    expect(await live()).toEqual([untouched, ["imported value", ...here]]);
    await terraform.destroy();
    expect(await live()).toEqual([untouched, untouched]);
  });

  // Here, so that other tests' lists across all namespaces stay short.
  test("k8s_objects pages through 5,000 objects", async ({ expect }) => {
    const { configure, terraform, namespace } = await createWorkspace({ cluster: second.access });
    const names = Array.from({ length: 5000 }, (_, index) => `c${index}`);
    await createQuickly(second.access, namespace, names);
    await configure(`
      data "k8s_objects" "all" {
        api_version    = "v1"
        kind           = "ConfigMap"
        label_selector = "many"
      }
      output "names" { value = join(" ", data.k8s_objects.all.objects[*].metadata.name) }`);
    await terraform.apply();
    expect((await terraform.outputs()).names).toBe(names.sort().join(" "));
  });
});

/** kubectl would send them one after another. */
async function createQuickly({ server, token, caFile }, namespace, names) {
  const agent = new Agent({ keepAlive: true, maxSockets: 16, ca: await readFile(caFile) });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const create = async (name) => {
    const outgoing = request(`${server}/api/v1/namespaces/${namespace}/configmaps`, { method: "POST", agent, headers });
    const [answer] = await once(
      outgoing.end(JSON.stringify(configMap(name, {}, { labels: { many: "" } }))),
      "response",
    );
    answer.resume();
  };
  await Promise.all(names.map(create)).finally(() => agent.destroy());
}
