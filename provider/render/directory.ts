import { join } from "node:path";
import { Problem } from "../diagnostics.ts";
import type { KubeObject } from "../kube/object/identity.ts";
import { kustomize } from "../kubectl/kustomize.ts";
import type { Registry } from "../system/registries.ts";
import { KUSTOMIZATION_NAMES, manifestNamesIn, namesIn, readText } from "./files.ts";
import { readOutput } from "./output.ts";
import { outputOf, TIMEOUT_MS } from "./programs.ts";

export interface Tools {
  kubectlPath: () => string;
  signal: AbortSignal;
  registries?(): Registry[];
}

/** A directory's kustomization, else its YAML and JSON files. Errors call the directory `label`. */
export async function renderDirectory(dir: string, label: string, tools: Tools): Promise<KubeObject[]> {
  const names = await namesIn(dir);
  if (KUSTOMIZATION_NAMES.some((name) => names.includes(name))) {
    const result = await kustomize(tools.kubectlPath(), dir, { timeoutMs: TIMEOUT_MS, signal: tools.signal });
    const output = outputOf(result, `${label}: kubectl kustomize`, "Put kubectl on PATH, or set kubectl_path.");
    return readOutput(output, label);
  }
  if (names.includes("Chart.yaml")) {
    throw new Problem(`${label}: a Helm chart needs a command`, "Set `command` to run `helm template`.");
  }
  const files = await manifestNamesIn(dir);
  // Empty content would prune everything, and a wrong path is the likelier cause.
  if (files.length === 0) {
    throw new Problem(
      `${label}: no manifests found`,
      "Expected a kustomization, or .yaml, .yml or .json files. Subdirectories are not read.",
    );
  }
  const objects: KubeObject[][] = [];
  for (const name of files) {
    objects.push(readOutput(await readText(join(dir, name)), `${label.replace(/\/$/, "")}/${name}`));
  }
  return objects.flat();
}
