import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, test } from "vitest";
import { startControlPlane } from "../../scripts/control-plane.ts";
import { ROOT } from "../../scripts/paths.ts";
import { createWorkspace } from "../support/workspace.ts";

const CORPUS = join(ROOT, "../shared/corpus");
const BUNDLES = [
  ["microservices-demo", "terraform", 35, "shop"],
  ["microservices-demo", "tofu", 35, "shop"],
  ["local-path-provisioner", "terraform", 9],
  ["ingress-nginx", "terraform", 19],
  ["metallb", "terraform", 26],
  ["gateway-api", "terraform", 15],
  ["argo-cd", "terraform", 59, "argocd"],
  ["crossplane", "terraform", 2],
  // Last: its APIService is never available here, and holds up the deletion of any namespace.
  ["metrics-server", "terraform", 9, "kube-system"],
];

async function bundleText(name, kubectl) {
  const folder = join(CORPUS, name);
  if (existsSync(join(folder, "kustomization.yaml"))) return kubectl("kustomize", folder);
  const texts = (await readdir(folder)).sort().map((file) => readFile(join(folder, file), "utf8"));
  return (await Promise.all(texts)).join("\n---\n");
}

// These bring webhooks and fixed names, so they get a cluster of their own.
describe("real install files", () => {
  let controlPlane;
  beforeAll(async () => {
    if (existsSync(CORPUS)) controlPlane = await startControlPlane();
  });
  afterAll(() => controlPlane?.stop());

  test.for(BUNDLES)("%s under %s", async ([name, program, count, namespace], { expect, skip }) => {
    skip(!controlPlane, "../shared/corpus is absent");
    const { declare, terraform, kubectl, dir, ...own } = await createWorkspace({
      program,
      cluster: controlPlane.access,
    });
    if (namespace) await kubectl.run(["create", "namespace", namespace], { reject: false });
    await declare([await bundleText(name, kubectl)], namespace ? `namespace = "${namespace}"` : "");
    await terraform.apply();
    const inCluster = ["get", "-f", join(dir, "test.yaml"), "--ignore-not-found", "-o", "name"];
    const present = async () => {
      const { stdout } = await kubectl.run(inCluster, { reject: false }, ["--kubeconfig", own.kubeconfig]);
      return stdout.split("\n").filter(Boolean);
    };
    if (namespace)
      await kubectl("config", "set-context", "local", `--namespace=${namespace}`, `--kubeconfig=${own.kubeconfig}`);
    expect(await present()).toHaveLength(count);
    expect(await terraform.emptyPlan()).not.toContain("Warning");

    if (name === "microservices-demo") {
      await kubectl("set", "image", "-n", namespace, "deployment/frontend", "server=edited:1");
      expect(await terraform.changedPlan()).toMatch(/drift: \S+image: edited:1 -> /);
    }
    await terraform.destroy();
    expect(await present()).toEqual([]);
  });
});
