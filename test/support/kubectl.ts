import { execa } from "execa";
import { inject } from "vitest";
import { tool } from "../../scripts/tools.ts";
import { until } from "./until.ts";

/** The administrator's kubectl. Tests check the cluster through it, never through the provider's code. */
export function createKubectl(cluster, namespace = "default") {
  const run = (args, options = {}, target = ["--kubeconfig", cluster.kubeconfig, "--namespace", namespace]) =>
    execa(tool("kubectl"), [...target, ...args], {
      env: inject("env"),
      extendEnv: false,
      ...options,
    });
  const kubectl = async (...args) => (await run(args)).stdout;
  /** The object or list, or undefined if there is none. */
  const get = async (...args) => {
    const text = await kubectl("get", ...args, "--ignore-not-found", "-o", "json");
    return text ? JSON.parse(text) : undefined;
  };
  /** Waits for pods with a `held` image, and gives them another, which decides how they go on. */
  const release = async (selector, image) => {
    const pods = await until(async () => {
      const { items = [] } = (await get("pods", "-l", selector, "--field-selector=status.phase=Running")) ?? {};
      const held = items.filter(({ spec }) => spec.containers[0].image.endsWith("held"));
      return held.length > 0 && held.map(({ metadata }) => `pod/${metadata.name}`);
    });
    await kubectl("set", "image", ...pods, `*=${image}`);
  };
  return Object.assign(kubectl, {
    run,
    get,
    uid: async (name) => (await get(name))?.metadata.uid,
    names: async (...args) => (await kubectl("get", ...args, "-o", "name")).split("\n").filter(Boolean),
    apply: (...objects) => run(["apply", "-f", "-"], { input: stream(objects) }),
    create: (...objects) => run(["create", "-f", "-"], { input: stream(objects) }),
    patch: (name, patch) => kubectl("patch", name, "--type=merge", "-p", JSON.stringify(patch)),
    release,
    /** An earlier Job of that name may have left a pod, which must not pass for this one's. */
    async releaseJob(name, image) {
      const { metadata } = await until(() => get(`job/${name}`));
      await release(`controller-uid=${metadata.uid}`, image);
    },
    /** For what has no controller here, such as a load balancer or a custom resource. */
    setStatus: (name, status) =>
      kubectl("patch", name, "--subresource=status", "--type=merge", "-p", JSON.stringify({ status })),
  });
}

/** Old kubectl takes input that starts with a brace for JSON, and then rejects `---`. */
const stream = (objects) => `---\n${documents(...objects)}`;

/** Objects and YAML texts as one content. */
export function documents(...objects) {
  return objects.map((object) => (typeof object === "string" ? object : JSON.stringify(object))).join("\n---\n");
}
