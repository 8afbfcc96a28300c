import fc from "fast-check";
import { afterAll, beforeAll, expect, inject, test, vi } from "vitest";
import { KubectlCluster } from "../../provider/kubectl/cluster.ts";
import { tool } from "../../scripts/tools.ts";
import { play } from "../support/model/run.ts";
import { SEED, sequence } from "../support/model/sequences.ts";
import { createWorkspace } from "../support/workspace.ts";

const SEQUENCES = fc.sample(sequence, { seed: SEED, numRuns: 5 });

// The provider's code runs in this process, and kubectl keeps its caches in the home folder.
beforeAll(() => void vi.stubEnv("HOME", inject("env").HOME));
afterAll(() => void vi.unstubAllEnvs());

test.for(SEQUENCES)("the model's sequence %# keeps its promises on a real API server", async (one) => {
  const { kubeconfig } = await createWorkspace();
  const tally = {};
  const connect = (ended) => {
    const cluster = new KubectlCluster({ kubeconfig, kubectlPath: tool("kubectl") }, ended);
    ended.addEventListener("abort", () => cluster.api.close());
    return cluster;
  };

  await play(one, connect, tally);

  expect(tally["write: create"]).toBeGreaterThan(0);
  expect(tally["write: delete"]).toBeGreaterThan(0);
});
