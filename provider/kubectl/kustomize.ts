import { devNull } from "node:os";
import { resolve } from "node:path";
import { type ProgramOptions, type ProgramResult, succeeded } from "../system/program.ts";
import { Executable } from "./executable.ts";

/** Builds a kustomization. That needs no cluster, so kubectl is shown no kubeconfig. */
export async function kustomize(kubectlPath: string, dir: string, options: ProgramOptions): Promise<ProgramResult> {
  const kubectl = new Executable(kubectlPath);
  // An absolute path cannot be taken for a flag or a Git address.
  const result = await kubectl.runLocally(["kustomize", resolve(dir)], { ...options, env: { KUBECONFIG: devNull } });
  if (succeeded(result)) return result;
  return { ...result, stderr: `${result.stderr}\nkubectl is ${(await kubectl.tool()).description}.` };
}
