import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Layout, RELEASE, type ToolName } from "./contenders.ts";
import { GROWTH_NAMES, growthScenarios } from "./growth.ts";
import {
  chartValues,
  configMaps,
  largeConfigMaps,
  mixedObjects,
  type Step,
  upstreamFile,
  type Workload,
} from "./workloads.ts";

export const SCENARIO_NAMES = [
  "far-one",
  "far-small",
  "far-each",
  "far-file",
  "file",
  "each",
  "one",
  "drifted",
  "large",
  "heavy",
  "argo-cd",
  "podinfo",
  "prometheus",
  ...GROWTH_NAMES,
  "alone",
  "crowded",
] as const;
export type ScenarioName = (typeof SCENARIO_NAMES)[number];

export interface Scenario {
  title: string;
  workload(namespace: string): Workload;
  layout: Layout;
  tools: ToolName[];
  steps: Step[];
  /** The cluster is a round trip away, and its token comes from a slow plugin. */
  isDistant?: boolean;
  /** Default: the scenario's name. */
  namespace?: string;
  /** How many ConfigMaps of other owners share the namespace. */
  neighbours?: number;
  /** Its targets are on steps of a second or two, which a moment's noise distorts, so it gets more rounds. */
  isBrief?: boolean;
  /** A scenario that it is compared with, and so takes turns with. */
  alternatesWith?: ScenarioName;
  /** Why it cannot run here. */
  obstacle?: string;
}

const LIFE: Step[] = ["create", "plan", "update", "destroy"];
const RIVALS: ToolName[] = ["k8s", "alekc"];
export const ROUNDS_FACTOR_IF_BRIEF = 3;

export function isChart({ layout }: Scenario): boolean {
  return typeof layout === "object";
}

/** In the order in which they run. `size` is 300 in a full run, and the other sizes follow from it. */
export function createScenarios(size: number, argoCdFile: string, chartsFolder = ""): Record<ScenarioName, Scenario> {
  const count = (number: number): string => number.toLocaleString("en");
  const oneFile = (objects: number, tools: ToolName[]): Scenario => ({
    title: objects === 1 ? "One object" : `${count(objects)} objects in one file`,
    workload: (namespace) => mixedObjects(objects, namespace),
    layout: "one file",
    tools,
    steps: LIFE,
  });
  const fiveConfigMaps: Scenario = {
    ...oneFile(5, ["k8s"]),
    title: "5 ConfigMaps",
    isBrief: true,
    workload: (namespace) => configMaps(5, namespace),
  };
  const chart = (name: string, file: string, workload: Workload): Scenario => ({
    title: `The ${name} chart`,
    workload: () => workload,
    layout: { chart: join(chartsFolder, file) },
    tools: ["k8s", "helm"],
    steps: LIFE,
    obstacle: existsSync(join(chartsFolder, file)) ? undefined : `name a folder that holds ${file} with --charts DIR`,
  });
  const podinfo = chartValues(`${RELEASE}-podinfo`, "replicas", (replicaCount) => ({ replicaCount }));
  const prometheus = chartValues(
    `${RELEASE}-kube-prometheus-stac-operator`,
    "revisionHistoryLimit",
    (revisionHistoryLimit) => ({ prometheusOperator: { revisionHistoryLimit } }),
  );
  const neighbours = Math.round((size * 5000) / 300);
  const oneResourceEach = (objects: number): Scenario => ({
    ...oneFile(objects, RIVALS),
    title: `${count(objects)} objects, one resource each`,
    layout: "one resource each",
  });
  const distant = (scenario: Scenario): Scenario => ({
    ...scenario,
    title: `${scenario.title}, remote`,
    isDistant: true,
  });
  const few = Math.ceil(size / 10);
  const largeCount = Math.ceil((size * 2) / 3);
  return {
    "far-one": { ...distant(oneFile(1, RIVALS)), isBrief: true },
    "far-small": distant(oneFile(few, RIVALS)),
    "far-each": distant(oneResourceEach(few)),
    "far-file": distant(oneFile(size, RIVALS)),
    file: { ...oneFile(size, ["k8s", "alekc", "kubectl"]), steps: ["create", "plan", "update", "touch", "destroy"] },
    each: oneResourceEach(size),
    one: oneFile(1, ["k8s", "alekc", "hashicorp", "kubectl"]),
    drifted: {
      ...oneFile(size, ["k8s"]),
      title: `${count(size)} objects that drift`,
      steps: ["create", "plan", "drift", "destroy"],
    },
    large: oneFile(size * 10, ["k8s"]),
    heavy: {
      ...oneFile(largeCount, ["k8s"]),
      title: `${largeCount / 10} MB in ${count(largeCount)} ConfigMaps`,
      workload: (namespace) => largeConfigMaps(largeCount, namespace),
    },
    "argo-cd": {
      title: "Argo CD's install.yaml",
      workload: () => upstreamFile(argoCdFile),
      layout: "upstream file",
      tools: ["k8s", "kubectl"],
      steps: ["create", "plan", "destroy"],
      namespace: "argocd",
      obstacle: existsSync(argoCdFile) ? undefined : "name Argo CD's manifests/install.yaml with --argo-cd FILE",
    },
    podinfo: { ...chart("podinfo", "stefanprodan.podinfo.tgz", podinfo), isBrief: true },
    prometheus: chart("kube-prometheus-stack", "prometheus-community.kube-prometheus-stack.tgz", prometheus),
    ...growthScenarios(size),
    alone: fiveConfigMaps,
    // Last, because the neighbours stay until the control plane stops.
    crowded: {
      ...fiveConfigMaps,
      title: `5 ConfigMaps beside ${count(neighbours)} others`,
      neighbours,
      alternatesWith: "alone",
    },
  };
}
