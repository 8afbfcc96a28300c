import { DEFAULT_SOURCE } from "../../schema/index.ts";
import type { Step } from "./workloads.ts";

export const TOOL_NAMES = ["k8s", "alekc", "hashicorp", "helm", "kubectl"] as const;
export type ToolName = (typeof TOOL_NAMES)[number];
export type Layout = "one file" | "one resource each" | "upstream file" | ChartLayout;

/** One release of a chart. OBJECTS_FILE holds its values. */
interface ChartLayout {
  chart: string;
  /** Further arguments, in HCL. */
  more?: string;
}

/** Every tool's folder holds all the documents in this file. */
export const OBJECTS_FILE = "objects.yaml";

export interface Contender {
  label: string;
  colour: string;
  program: "terraform" | "kubectl";
  /** The text of main.tf. */
  configuration?(documents: string[], layout: Layout, namespace: string): string;
  args(step: Step, layout: Layout): string[];
}

interface Provider {
  name: string;
  source: string;
  /** HCL that applies all of OBJECTS_FILE. */
  oneFile: string;
  /** The type of its resource for a chart, if it has one. */
  release?: string;
  /** A resource, given an HCL expression for its YAML. */
  resource(label: string, yaml: string, more?: string): string;
}

const APPLY = ["apply", "-auto-approve"];
const PLAN = ["plan", "-detailed-exitcode"];
const TERRAFORM_ARGS: Record<Step, string[]> = {
  create: APPLY,
  plan: PLAN,
  drift: PLAN,
  update: APPLY,
  touch: APPLY,
  destroy: ["destroy", "-auto-approve"],
};

export const RELEASE = "bench";

function releaseOf(type: string | undefined, { chart, more = "" }: ChartLayout, namespace: string): string {
  const values = `values = [file("${OBJECTS_FILE}")]`;
  return `resource "${type}" "all" {\nname = "${RELEASE}"\nnamespace = "${namespace}"\nchart = ${JSON.stringify(chart)}\n${values}\n${more}\nwait = false\n}\n`;
}

function throughTerraform(provider: Provider): Omit<Contender, "label" | "colour"> {
  const { name, source, oneFile, release, resource } = provider;
  const requirement = `terraform {\nrequired_providers {\n${name} = { source = "${source}" }\n}\n}\n`;
  const each = (yaml: string, index: number): string => resource(`object_${index}`, `<<YAML\n${yaml}YAML`);
  return {
    program: "terraform",
    args: (step) => TERRAFORM_ARGS[step],
    configuration(documents, layout, namespace) {
      if (typeof layout === "object") return requirement + releaseOf(release, layout, namespace);
      return requirement + (layout === "one resource each" ? documents.map(each).join("") : oneFile);
    },
  };
}

const FILE = `file("${OBJECTS_FILE}")`;
const k8s: Provider["resource"] = (label, yaml) =>
  `resource "k8s_manifest" "${label}" {\nwait = false\ncontent = ${yaml}\n}\n`;
const alekc: Provider["resource"] = (label, yaml, more = "") =>
  `resource "kubectl_manifest" "${label}" {\n${more}\nwait_for_rollout = false\nyaml_body = ${yaml}\n}\n`;
const hashicorp: Provider["resource"] = (label, yaml, more = "") =>
  `resource "kubernetes_manifest" "${label}" {\n${more}\nmanifest = yamldecode(${yaml}\n)\n}\n`;

/** kubectl at its fastest: the least that these writes can cost. */
function kubectlArgs(step: Step, layout: Layout): string[] {
  if (step === "plan") return ["get", "-f", OBJECTS_FILE];
  if (step === "destroy") return ["delete", "--wait=false", "-f", OBJECTS_FILE];
  // Upstream CRDs can be too large for client-side apply.
  return ["apply", layout === "upstream file" ? "--server-side" : "--openapi-patch=false", "-f", OBJECTS_FILE];
}

export const CONTENDERS: Record<ToolName, Contender> = {
  k8s: {
    label: "this provider",
    colour: "#0072b2",
    ...throughTerraform({
      name: "k8s",
      source: DEFAULT_SOURCE,
      resource: k8s,
      oneFile: k8s("all", FILE),
      release: "k8s_chart",
    }),
  },
  alekc: {
    label: "alekc/kubectl",
    colour: "#e69f00",
    ...throughTerraform({
      name: "kubectl",
      // The address under which conda-forge packages it.
      source: "hashicorp/kubectl",
      resource: alekc,
      oneFile:
        `data "kubectl_file_documents" "all" {\ncontent = ${FILE}\n}\n` +
        alekc("all", "each.value", "for_each = data.kubectl_file_documents.all.manifests"),
    }),
  },
  hashicorp: {
    label: "hashicorp/kubernetes",
    colour: "#cc79a7",
    ...throughTerraform({
      name: "kubernetes",
      source: "hashicorp/kubernetes",
      resource: hashicorp,
      oneFile: hashicorp(
        "all",
        "each.value",
        `for_each = { for yaml in split("\\n---\\n", ${FILE}) : yamldecode(yaml).metadata.name => yaml }`,
      ),
    }),
  },
  helm: {
    label: "hashicorp/helm",
    colour: "#009e73",
    ...throughTerraform({
      name: "helm",
      source: "hashicorp/helm",
      resource: () => "",
      oneFile: "",
      release: "helm_release",
    }),
  },
  kubectl: { label: "bare kubectl", colour: "#999999", program: "kubectl", args: kubectlArgs },
};
