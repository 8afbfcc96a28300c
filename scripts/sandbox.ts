import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { CLI } from "./paths.ts";
import { PINNED_PATH } from "./tools.ts";

/**
 * Makes `home` a home folder with the built provider in a mirror. Returns the whole environment for Terraform and
 * kubectl: pinned tools, no registry, and nothing of the user's own kubeconfig or Terraform settings.
 */
export async function createSandbox(home: string, otherMirrors: string[] = []): Promise<Record<string, string>> {
  const mirror = join(home, "mirror");
  await mkdir(mirror, { recursive: true });
  await execa(process.execPath, [CLI, "install", "--dir", mirror]);
  const mirrors = [mirror, ...otherMirrors].map((path) => `  filesystem_mirror { path = ${JSON.stringify(path)} }\n`);
  await writeFile(join(home, "terraformrc"), `provider_installation {\n${mirrors.join("")}}\n`);
  return {
    HOME: home,
    PATH: `${PINNED_PATH}:${process.env.PATH}`,
    TF_CLI_CONFIG_FILE: join(home, "terraformrc"),
    TF_IN_AUTOMATION: "1",
    TF_INPUT: "0",
    CHECKPOINT_DISABLE: "1",
  };
}
