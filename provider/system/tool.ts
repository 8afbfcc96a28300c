import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { expandHome } from "./home.ts";
import { debug } from "./log.ts";

/** How to tell whether a kubectl or a Helm will do. */
export interface Requirement {
  name: "kubectl" | "helm";
  /** Such as "v1.34.3" or "4.2". */
  askVersion(path: string): Promise<string>;
  isSupported(version: string): boolean;
}

export interface Tool {
  path: string;
  /** For logs and errors. Such as "/usr/bin/helm, from PATH". */
  description: string;
  version(): Promise<string>;
}

/**
 * The program that `setting` names, else the one on PATH, else the one in the release zip. One on PATH that is not
 * supported gives way to the carried one. A setting that is only the program's name is as none.
 */
export async function findTool(
  requirement: Requirement,
  setting: string,
  // In the release executable, __dirname is the unpacked zip. The npm package carries nothing.
  carriedFolder = join(__dirname, "tools"),
): Promise<Tool> {
  const tool = await choose(requirement, setting, join(carriedFolder, requirement.name));
  debug(`${requirement.name} is ${tool.description}`);
  return tool;
}

async function choose({ name, askVersion, isSupported }: Requirement, setting: string, carried: string): Promise<Tool> {
  function toolAt(path: string, origin: string): Tool {
    let version: Promise<string> | undefined;
    return { path, description: `${path}, ${origin}`, version: () => (version ??= askVersion(path)) };
  }
  if (setting !== name) return toolAt(expandHome(setting), `from ${name}_path`);

  const found = await which(name).catch(() => undefined);
  const onPath = toolAt(found ?? name, "from PATH");
  if (!existsSync(carried)) return onPath;
  if (found === undefined) return toolAt(carried, "which comes with the provider");

  const version = await onPath.version().catch(() => "");
  if (isSupported(version)) return onPath;
  const fault = version ? `is ${version}, which is not supported` : "does not tell its version";
  return toolAt(carried, `which comes with the provider (${found} ${fault})`);
}
