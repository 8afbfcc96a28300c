import { randomInt } from "node:crypto";
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { inject } from "vitest";
import { kubeconfigText } from "../../scripts/control-plane.ts";
import { createKubectl, documents } from "./kubectl.ts";
import { configMap } from "./objects.ts";
import { createTerraform } from "./terraform.ts";

export const REQUIRED_PROVIDERS = `terraform {
  required_providers {
    k8s = { source = "terraform.local/local/k8s" }
  }
}
`;

/** Letters and digits take turns, so that every name looks generated, and no test depends on its luck with the masks. */
export function newNamespace() {
  return `t${Array.from({ length: 4 }, () => `${randomInt(10)}${randomInt(10, 36).toString(36)}`).join("")}`;
}

/**
 * An empty folder and a new namespace. Terraform finds the cluster through KUBECONFIG, whose context has that
 * namespace. Options: `program` ("tofu"), `cluster` (another control plane's access), `env`.
 */
export async function createWorkspace(options = {}) {
  const cluster = options.cluster ?? inject("cluster");
  const dir = await mkdtemp(join(inject("env").HOME, "w-"));
  const namespace = newNamespace();
  const kubectl = createKubectl(cluster, namespace);
  const write = async (name, text, mode = 0o644) => {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), text, { mode });
    return join(dir, name);
  };
  const server = { server: cluster.server, "certificate-authority": cluster.caFile };
  const kubeconfig = await write("kubeconfig", kubeconfigText(server, { token: cluster.token }, namespace));
  await kubectl("create", "namespace", namespace);
  const env = { ...inject("env"), KUBECONFIG: kubeconfig, ...options.env };

  /** Replaces main.tf. */
  const configure = (hcl) => write("main.tf", REQUIRED_PROVIDERS + hcl);
  /** Writes objects to NAME.yaml, and returns the HCL of a k8s_manifest for them. It does not wait unless told to. */
  const resource = async (name, objects, args = "") => {
    await write(`${name}.yaml`, documents(...objects));
    const wait = /^\s*wait\s*=/m.test(args) ? "" : "wait = false";
    return `resource "k8s_manifest" "${name}" {\ncontent = file("${name}.yaml")\n${wait}\n${args}\n}\n`;
  };
  return {
    dir,
    namespace,
    cluster,
    env,
    kubeconfig,
    kubectl,
    terraform: createTerraform(dir, env, options.program),
    write,
    configure,
    resource,
    /** Makes k8s_manifest.test the only resource. */
    declare: async (objects, args = "", more = "") => configure((await resource("test", objects, args)) + more),
  };
}

/** Declares a ConfigMap of each name, in a resource of that name. */
export async function oneResourceEach({ configure, resource }, names, args = "", more = "") {
  const resources = await Promise.all(names.map((name) => resource(name, [configMap(name)], args)));
  await configure(resources.join("") + more);
}
