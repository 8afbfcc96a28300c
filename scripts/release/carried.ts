import { createHash } from "node:crypto";
import { copyFile, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { ROOT } from "../paths.ts";
import { install } from "../tools.ts";

interface Carried {
  program: string;
  condaPackage: string;
  version: string;
  /** What makes it print its version, with no cluster. */
  versionArgs: string[];
  /** By platform, conda-forge's build and the SHA-256 of the program in it. */
  builds: Record<string, { build: string; sha256: string }>;
}

/** The programs in the zip's `tools` folder, where provider/system/tool.ts looks for them. */
export const CARRIED: readonly Carried[] = [
  {
    program: "kubectl",
    condaPackage: "kubernetes-client",
    version: "1.34.3",
    versionArgs: ["version", "--client"],
    builds: {
      linux_amd64: { build: "h6950dcc_0", sha256: "2b517868691cbf8eb1d628969c6233f8d82ea30397e9ccac92d5cf680e8ea83a" },
    },
  },
  {
    program: "helm",
    condaPackage: "kubernetes-helm",
    version: "4.2.0",
    versionArgs: ["version", "--short"],
    builds: {
      linux_amd64: { build: "h519d9b9_0", sha256: "8101057a541c4e16ef20c83f0f4422ee36b4675219a3284125c28af66bec03ba" },
    },
  },
];

const PREFIX = join(ROOT, ".tools", "carried");

/** Writes the programs and their licences into `folder`/tools. */
export async function addCarriedTools(folder: string, platform: string): Promise<void> {
  const specs = CARRIED.map(({ condaPackage, version, builds }) =>
    [condaPackage, version, builds[platform]?.build].filter(Boolean).join("="),
  );
  await install(PREFIX, specs, () => Promise.all(CARRIED.map(keepLicences)));
  await mkdir(join(folder, "tools"));
  for (const carried of CARRIED) {
    const { program } = carried;
    await copyFile(join(PREFIX, "bin", program), join(folder, "tools", program));
    await copyFile(join(PREFIX, `LICENSE.${program}`), join(folder, "tools", `LICENSE.${program}`));
    await verifyChecksum(carried, platform, join(folder, "tools", program));
  }
}

/** The package manager has checked the package against conda-forge's index. A pin also holds if that index changes. */
export async function verifyChecksum({ program, builds }: Carried, platform: string, path: string): Promise<void> {
  const sha256 = createHash("sha256")
    .update(await readFile(path))
    .digest("hex");
  const pinned = builds[platform]?.sha256;
  if (pinned === undefined) {
    console.warn(`scripts/release/carried.ts pins no checksum of ${program} for ${platform}. It is ${sha256}.`);
  } else if (sha256 !== pinned) {
    throw new Error(`The SHA-256 of ${program} is ${sha256}, not ${pinned}. Delete ${PREFIX}, or check the pin.`);
  }
}

/** They are only in the package manager's cache, which may be cleared. */
async function keepLicences({ program, condaPackage, version }: Carried): Promise<void> {
  const records = join(PREFIX, "conda-meta");
  const record = (await readdir(records)).find((name) => name.startsWith(`${condaPackage}-${version}-`)) ?? "";
  const { extracted_package_dir } = JSON.parse(await readFile(join(records, record), "utf8"));
  const folder = join(extracted_package_dir, "info", "licenses");
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries.flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : [])).sort();
  const texts = await Promise.all(files.map(async (file) => `${relative(folder, file)}\n\n${await readFile(file)}`));
  await writeFile(
    join(PREFIX, `LICENSE.${program}`),
    [`${program} ${version}`, ...texts].join(`\n${"-".repeat(80)}\n`),
  );
}
