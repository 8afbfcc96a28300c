import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ClusterAccess, startControlPlane } from "../control-plane.ts";
import { createSandbox } from "../sandbox.ts";
import type { Script } from "../script.ts";
import { HELM_MIRROR, PEER_MIRROR } from "../tools.ts";
import { type Audit, createAudit } from "./audit.ts";
import { createDistance, type Distance } from "./distance.ts";
import { createProbes, type Probes } from "./probes.ts";

/** The control plane, home folder and set of instruments that all rounds share. */
export interface Rig {
  home: string;
  env: Record<string, string>;
  cluster: ClusterAccess;
  distance: Distance;
  audit: Audit;
  probes: Probes;
  signal: AbortSignal;
  stop(): Promise<void>;
}

export async function startRig({ signal, defer }: Script, rollsOut = false): Promise<Rig> {
  const home = await mkdtemp(join(tmpdir(), "k8s-bench-"));
  defer(() => rm(home, { recursive: true, force: true, maxRetries: 3 }));
  const audit = await createAudit(home);
  const controlPlane = await startControlPlane(audit.apiServerFlags, signal, { rollsOut });
  defer(controlPlane.stop);
  const distance = await createDistance(home, controlPlane.access);
  defer(distance.stop);
  const env = await createSandbox(home, [PEER_MIRROR, HELM_MIRROR]);
  const probes = await createProbes(home);
  return { home, env, cluster: controlPlane.access, distance, audit, probes, signal, stop: controlPlane.stop };
}
