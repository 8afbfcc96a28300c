import { mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { kubeconfigText } from "../control-plane.ts";
import { tool } from "../tools.ts";
import { checkGone, checkNeighbours, checkPresent, createNeighbours, editByHand, type Kubectl } from "./cluster.ts";
import { CONTENDERS, OBJECTS_FILE, type ToolName } from "./contenders.ts";
import type { Sample } from "./results.ts";
import type { Rig } from "./rig.ts";
import { isChart, type Scenario, type ScenarioName } from "./scenarios.ts";
import type { Workload } from "./workloads.ts";

/** A scenario's namespace, and the environment that points each tool at it. */
interface Stage {
  name: ScenarioName;
  scenario: Scenario;
  namespace: string;
  workload: Workload;
  env: Record<string, string>;
  kubectl: Kubectl;
}

const MAX_LISTING_BYTES = 1e9;
const PLAN_HAS_CHANGES = 2;

/** Scenarios and tools take turns within a round, so that a slow minute on the machine does not fall on one of them. */
export async function* measure(
  rig: Rig,
  scenarios: Map<ScenarioName, Scenario>,
  rounds: number,
): AsyncGenerator<Sample> {
  const stages = await Promise.all([...scenarios].map(([name, scenario]) => createStage(rig, name, scenario)));
  for (const { kubectl, scenario } of stages)
    if (scenario.neighbours) await createNeighbours(kubectl, scenario.neighbours);
  for (let round = 0; round < rounds; round++) {
    for (const stage of stages) for (const name of stage.scenario.tools) yield* runSteps(rig, stage, name);
  }
  for (const { kubectl, scenario } of stages)
    if (scenario.neighbours) await checkNeighbours(kubectl, scenario.neighbours);
}

async function createStage(rig: Rig, name: ScenarioName, scenario: Scenario): Promise<Stage> {
  const { namespace = name } = scenario;
  const { server, caFile, token } = rig.cluster;
  const envFor = async (file: string, route: { server: string; user: object }): Promise<Stage["env"]> => {
    const kubeconfig = join(rig.home, `${namespace}.${file}`);
    const cluster = { server: route.server, "certificate-authority": caFile };
    await writeFile(kubeconfig, kubeconfigText(cluster, route.user, namespace));
    return { ...rig.env, KUBECONFIG: kubeconfig, KUBE_CONFIG_PATH: kubeconfig, TF_CLI_ARGS: "-no-color" };
  };
  const near = await envFor("near", { server, user: { token } });
  const env = scenario.isDistant ? await envFor("far", rig.distance) : near;
  const run = execa({ env: near, extendEnv: false, cancelSignal: rig.signal, maxBuffer: MAX_LISTING_BYTES });
  const kubectl: Kubectl = async (args, input) => (await run(tool("kubectl"), args, { input })).stdout;
  await kubectl(["create", "namespace", namespace]);
  return { name, scenario, namespace, workload: scenario.workload(namespace), env, kubectl };
}

async function* runSteps(rig: Rig, stage: Stage, name: ToolName): AsyncGenerator<Sample> {
  const { scenario, workload, kubectl } = stage;
  const { label, program, configuration, args } = CONTENDERS[name];
  const cwd = await mkdtemp(join(rig.home, `${name}-`));
  const env = { ...stage.env, ...(name === "k8s" && rig.probes.env) };
  const run = execa({ cwd, env, extendEnv: false, stdin: "ignore", stdout: "ignore", cancelSignal: rig.signal });

  let documents: string[] = [];
  for (const step of scenario.steps) {
    try {
      // A destroy with changed documents would first plan that change.
      if (step !== "drift" && step !== "destroy") documents = workload.documents(step);
      await writeFile(join(cwd, OBJECTS_FILE), documents.join("\n---\n"));
      if (configuration)
        await writeFile(join(cwd, "main.tf"), configuration(documents, scenario.layout, stage.namespace));
      if (configuration && step === "create") await run(tool(program), ["init"]);

      if (step === "drift") await editByHand(kubectl, workload.expected(step));

      const counters = await Promise.all([rig.audit.watch(), rig.probes.watch(), rig.distance.watch()]);
      const result = await run({ reject: false })(tool(program), args(step, scenario.layout));
      if (result.exitCode !== (step === "drift" ? PLAN_HAS_CHANGES : 0))
        throw new Error(`${result.command} exited with ${result.exitCode}: ${result.stderr}`);
      const [requests, cost, runs] = await Promise.all([counters[0](), counters[1](), counters[2]()]);
      const measurement = { tool: name, step, seconds: result.durationMs / 1000, ...requests, ...cost, ...runs };
      await (step === "destroy" ? checkGone : checkPresent)(kubectl, workload.expected(step));
      // Both tools leave a chart's CRDs, which the next create would then not have to make.
      if (step === "destroy" && isChart(scenario)) await kubectl(["delete", "customresourcedefinitions", "--all"]);
      yield { scenario: stage.name, ...measurement };
    } catch (error) {
      throw new Error(`${scenario.title}, ${label}, ${step}: ${(error as Error).message}`);
    }
  }
}
