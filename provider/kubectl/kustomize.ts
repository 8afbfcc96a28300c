import { devNull } from "node:os";
import { resolve } from "node:path";
import { type ProgramOptions, type ProgramResult, runProgram } from "../system/program.ts";
import { expandHome } from "./settings.ts";

/** Builds a kustomization. That needs no cluster, so kubectl is shown no kubeconfig. */
export function kustomize(kubectlPath: string, dir: string, options: ProgramOptions): Promise<ProgramResult> {
  // An absolute path cannot be taken for a flag or a Git address.
  return runProgram(expandHome(kubectlPath), ["kustomize", resolve(dir)], {
    ...options,
    env: { KUBERC: "off", KUBECONFIG: devNull },
    logAs: "kubectl kustomize",
  });
}
