import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { ROOT } from "./paths.ts";

/** Pinned conda-forge packages. Each set is one environment under .tools/. */
export const TOOL_SETS = {
  current: [
    "terraform=1.15.5",
    "opentofu=1.11.5",
    "kubernetes-server=1.34.3",
    "kubernetes-client=1.34.3",
    "etcd=3.4.16",
    "kubernetes-helm=4.2.0",
    "jsonnet=0.22.0",
    "cue=0.16.1",
    "oras=1.2.3",
    "crane=0.21.6",
    "openssl=3",
    "terraform-provider-kubectl=2.1.3",
    "terraform-provider-kubernetes=3.1.0",
  ],
  oldest: ["terraform=1.5.7", "kubernetes-server=1.29.4", "kubernetes-client=1.29.4", "etcd=3.4.16"],
} as const;

export const HELM_PROVIDER = "terraform-provider-helm=3.1.2";
/** The oldest Helm that k8s_chart supports, and the provider that it is compared with. It goes with either set. */
const HELM_3_PACKAGES = ["kubernetes-helm=3.14.4", HELM_PROVIDER];
/** What the tests of a release need, to sign it and to check its workflows. It goes with either set. */
const RELEASE_PACKAGES = ["gnupg=2.5.18", "actionlint=1.7.12"];
/** Of the current LTS line, with which the hosted workflows build the executable. It goes with the oldest set. */
export const NODE_LTS = "26.10.0";

export type ToolSet = keyof typeof TOOL_SETS;

export const TOOL_SET: ToolSet = process.env.TOOL_SET === "oldest" ? "oldest" : "current";
const TOOLS = join(ROOT, ".tools", TOOL_SET);
export const TOOLS_BIN = join(TOOLS, "bin");
/** A filesystem mirror of the providers that this one is compared with. */
export const PEER_MIRROR = join(TOOLS, "plugins");

const HELM_3_TOOLS = join(ROOT, ".tools", "helm3");
export const HELM_3 = join(HELM_3_TOOLS, "bin", "helm");
/** A filesystem mirror of hashicorp/helm. */
export const HELM_MIRROR = join(HELM_3_TOOLS, "plugins");

const RELEASE_TOOLS = join(ROOT, ".tools", "release");
export const RELEASE_BIN = join(RELEASE_TOOLS, "bin");

const NODE_TOOLS = join(ROOT, ".tools", "node");
/** The folders that come first on the PATH of Terraform, and so of the provider. */
export const PINNED_PATH = TOOL_SET === "oldest" ? `${TOOLS_BIN}:${join(NODE_TOOLS, "bin")}` : TOOLS_BIN;

export function tool(name: string): string {
  return join(TOOLS_BIN, name);
}

export async function installTools(): Promise<void> {
  await install(TOOLS, TOOL_SETS[TOOL_SET]);
  await install(HELM_3_TOOLS, HELM_3_PACKAGES);
  await install(RELEASE_TOOLS, RELEASE_PACKAGES);
  if (TOOL_SET === "oldest") await install(NODE_TOOLS, [`nodejs=${NODE_LTS}`]);
}

/** Does nothing if `prefix` has these packages. `finish` is the last step of an installation. */
export async function install(
  prefix: string,
  packages: readonly string[],
  finish?: () => Promise<unknown>,
): Promise<void> {
  const stamp = join(prefix, "installed.txt");
  if (existsSync(stamp) && (await readFile(stamp, "utf8")) === packages.join("\n")) return;
  const manager = await findPackageManager();
  console.log(`Installing pinned tools from conda-forge with ${manager}`);
  await rm(prefix, { recursive: true, force: true });
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await execa(manager, ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...packages], {
    stdio: "inherit",
  });
  await finish?.();
  await writeFile(stamp, packages.join("\n"));
}

async function findPackageManager(): Promise<string> {
  for (const manager of ["micromamba", "mamba", "conda"]) {
    if (!(await execa(manager, ["--version"], { reject: false })).failed) return manager;
  }
  throw new Error(
    "Terraform, kubectl, Helm and the test control plane come from conda-forge. Put one of micromamba, mamba or conda on PATH.",
  );
}
