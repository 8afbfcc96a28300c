import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { availableParallelism, cpus, totalmem, type } from "node:os";
import { HELM_PROVIDER, TOOL_SETS } from "../tools.ts";
import { PLUGIN_SECONDS, ROUND_TRIP_MS } from "./distance.ts";
import { ROUNDS_FACTOR_IF_BRIEF } from "./scenarios.ts";

const START = "<!-- `npm run bench -- --write` replaces everything from here to the closing marker. -->";
const END = "<!-- End of the benchmark's text. -->";

/** The conda-forge packages that take part, by the names that readers know. */
const PROGRAMS: Record<string, string> = {
  terraform: "Terraform",
  "kubernetes-client": "kubectl",
  "kubernetes-server": "kube-apiserver",
  etcd: "etcd",
  "terraform-provider-kubectl": "alekc/kubectl",
  "terraform-provider-kubernetes": "hashicorp/kubernetes",
  "kubernetes-helm": "Helm",
  "terraform-provider-helm": "hashicorp/helm",
};

export interface Report {
  command: string;
  rounds: number;
  figures: string;
  chart: string;
}

/** Puts a report between the page's markers, or at its end if it has none, and the README's chart in a file beside it. */
export async function writePage(page: string, report: Report): Promise<void> {
  const chartFile = `${page.replace(/\.md$/, "")}.svg`;
  const text = existsSync(page) ? await readFile(page, "utf8") : "# Performance\n";
  const [before, rest = ""] = text.split(START);
  const after = rest.split(END)[1] ?? "\n";
  await writeFile(chartFile, report.chart);
  await writeFile(page, [before?.trimEnd(), START, report.figures, method(report), END].join("\n\n") + after);
}

function method({ command, rounds }: Report): string {
  const versions = [...TOOL_SETS.current, HELM_PROVIDER]
    .map((pin) => pin.split("="))
    .flatMap(([name = "", version]) => (PROGRAMS[name] ? `${PROGRAMS[name]} ${version}` : []));
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `## Method and hardware

- Command: \`${command}\`. After an untimed warm-up, the tools take turns for ${rounds} round${rounds === 1 ? "" : "s"}, or ${rounds * ROUNDS_FACTOR_IF_BRIEF} for the shortest work: one remote object, the 5 ConfigMaps and podinfo.
- Machine: ${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ${memory}, ${type()} ${process.arch}.
- Versions: Node ${process.versions.node}, ${versions.join(", ")}.
- The control plane shares the machine. No pod runs, and etcd does not sync to disk. "Remote" adds ${ROUND_TRIP_MS} ms to each
  round trip, and a credential plugin that takes ${PLUGIN_SECONDS} s.
- Objects are ConfigMaps, Deployments and Services in equal numbers. An update or drift changes one field of each.
- Charts are local archives, and their CRDs are deleted between rounds. An update changes one Deployment. In its empty plan,
  hashicorp/helm reads no object.
- A time is one whole Terraform command, with default settings but no wait for rollouts. kubectl then checks the cluster.
  The other providers split a file with \`for_each\`.
- Bare kubectl runs \`apply --openapi-patch=false\` (\`--server-side\` for Argo CD), \`get -f\` and \`delete --wait=false\`.
- Memory is the provider's peak, without kubectl's. The probe that reads it runs inside the timed commands.`;
}
