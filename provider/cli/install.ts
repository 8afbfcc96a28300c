import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { version } from "../../package.json";
import { DEFAULT_SOURCE } from "../../schema/index.ts";
import { Problem } from "../diagnostics.ts";
import { expandHome, inHome } from "../system/home.ts";
import { type Outcome, PLATFORMS, writeMirror } from "./mirror.ts";

export const INSTALL_USAGE = `Usage: terraform-provider-k8s install [--dir DIR] [--source ADDRESS]

Writes the provider into a filesystem mirror, for Linux and macOS on amd64 and arm64.

  --dir DIR         The mirror. Default: ~/.terraform.d/plugins, where Terraform and OpenTofu look.
  --source ADDRESS  The address for required_providers, as HOST/NAMESPACE/k8s. Default: ${DEFAULT_SOURCE}`;

const NAME = "[a-z0-9]+(-[a-z0-9]+)*";
const LABEL = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
const SOURCE = new RegExp(`^${LABEL}(\\.${LABEL})*(:\\d+)?/${NAME}/k8s$`);

const HEADLINES: Record<Outcome, string> = {
  written: `Installed terraform-provider-k8s ${version}`,
  replaced: `Replaced another build of terraform-provider-k8s ${version}`,
  unchanged: `terraform-provider-k8s ${version} is already installed`,
};

export function runInstall(args: string[]): void {
  const { values } = parseArgs({ args, options: { dir: { type: "string" }, source: { type: "string" } } });
  const source = parseSource(values.source ?? DEFAULT_SOURCE);
  const defaultDir = inHome(".terraform.d", "plugins");
  const dir = values.dir === undefined ? defaultDir : parseDir(values.dir);
  if (dir === undefined) throw new Problem("This user has no home folder", "Name a folder with --dir.");
  const outcome = writeMirror(dir, source);
  // Terraform also looks in terraform.d/plugins under the folder that it runs in.
  const isFound = dir === defaultDir || dir.endsWith("/terraform.d/plugins");

  const paragraphs = [
    `${HEADLINES[outcome]} in ${dir}\nfor ${PLATFORMS.join(", ")}.`,
    outcome === "replaced" &&
      `Lock files that hold the old build's checksum will refuse this one. Delete the\n"${source}" block from their .terraform.lock.hcl.`,
    "Add this to your configuration, then run `terraform init`:",
    requiredProviders(source),
    !isFound && "Name the mirror in your CLI configuration (~/.terraformrc or ~/.tofurc):",
    !isFound && providerInstallation(dir, source),
  ];
  console.log(paragraphs.filter(Boolean).join("\n\n"));
}

function parseSource(text: string): string {
  // Terraform looks an address up in lower case.
  const source = text.toLowerCase();
  if (SOURCE.test(source)) return source;
  throw new Problem(`--source "${text}" is not valid`, `Expected HOST/NAMESPACE/k8s, such as ${DEFAULT_SOURCE}.`);
}

function parseDir(text: string): string {
  if (text === "") throw new Problem("--dir is empty", "Name a folder, or leave the option out for the default.");
  // Shells leave the tilde of --dir=~/mirror alone.
  const dir = expandHome(text);
  if (/^~(\/|$)/.test(dir)) throw new Problem("This user has no home folder", "Give --dir a path without a tilde.");
  return resolve(dir);
}

function requiredProviders(source: string): string {
  return `terraform {
  required_providers {
    k8s = { source = "${source}" }
  }
}`;
}

function providerInstallation(dir: string, source: string): string {
  return `provider_installation {
  filesystem_mirror {
    path    = ${JSON.stringify(dir)}
    include = ["${source}"]
  }
  direct {
    exclude = ["${source}"]
  }
}`;
}
