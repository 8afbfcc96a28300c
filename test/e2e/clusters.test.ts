import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { Agent, request } from "node:https";
import { afterAll, beforeAll, describe, test } from "vitest";
import { startControlPlane } from "../../scripts/control-plane.ts";
import { createShim } from "../support/kubectl-shim.ts";
import { configMap } from "../support/objects.ts";
import { startGateway } from "../support/servers.ts";
import { createWorkspace } from "../support/workspace.ts";

describe.sequential("several clusters in one provider block", () => {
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
