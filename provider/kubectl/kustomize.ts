import { devNull } from "node:os";
import { resolve } from "node:path";
import type { ProgramOptions, ProgramResult } from "../system/program.ts";
import { Executable } from "./executable.ts";

/** Builds a kustomization. That needs no cluster, so kubectl is shown no kubeconfig. */
export function kustomize(kubectlPath: string, dir: string, options: ProgramOptions): Promise<ProgramResult> {
  // An absolute path cannot be taken for a flag or a Git address.
  const args = ["kustomize", resolve(dir)];
  return new Executable(kubectlPath).runLocally(args, { ...options, env: { KUBECONFIG: devNull } });
}
