import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startControlPlane } from "../../scripts/control-plane.ts";
import { createSandbox } from "../../scripts/sandbox.ts";
import { PEER_MIRROR } from "../../scripts/tools.ts";

export default async function setUp(project) {
  const home = await mkdtemp(join(tmpdir(), "k8s-test-"));
  const [env, controlPlane] = await Promise.all([
    createSandbox(home, [PEER_MIRROR].filter(existsSync)),
    startControlPlane([], undefined, { rollsOut: true }),
  ]);
  // Terraform and kubectl start thousands of times, and collect less garbage with this.
  project.provide("env", { ...env, GOGC: "400" });
  project.provide("cluster", controlPlane.access);
  return async () => {
    await controlPlane.stop();
    await rm(home, { recursive: true, force: true });
  };
}
