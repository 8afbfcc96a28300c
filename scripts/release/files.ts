import { createHash } from "node:crypto";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { name, version } from "../../package.json";
import { ROOT } from "../paths.ts";

export const DEFAULT_FOLDER = join(ROOT, "release");

// The registries find the files of a release by these names.
const PREFIX = `${name}_${version}_`;
export const EXECUTABLE = `${name}_v${version}`;
export const MANIFEST = `${PREFIX}manifest.json`;
export const CHECKSUMS = `${PREFIX}SHA256SUMS`;
export const SIGNATURE = `${CHECKSUMS}.sig`;

/** Without it, a registry assumes protocol 5. */
const REGISTRY_MANIFEST = { version: 1, metadata: { protocol_versions: ["6.0"] } };

export function zipName(platform: string): string {
  return `${PREFIX}${platform}.zip`;
}

/** The platforms for which `folder` has a zip of this version. */
export async function platformsIn(folder: string): Promise<string[]> {
  const zips = (await readdir(folder)).filter((file) => file.startsWith(PREFIX) && file.endsWith(".zip"));
  return zips.map((file) => file.slice(PREFIX.length, -".zip".length)).sort();
}

/** Writes the registry manifest, and the checksums of it and of every zip of this version in `folder`. */
export async function writeManifestAndChecksums(folder: string): Promise<void> {
  await writeFile(join(folder, MANIFEST), `${JSON.stringify(REGISTRY_MANIFEST, null, 2)}\n`);
  const files = [...(await platformsIn(folder)).map(zipName), MANIFEST];
  const lines = await Promise.all(files.map(async (file) => checksumLine(file, await readFile(join(folder, file)))));
  await writeFile(join(folder, CHECKSUMS), lines.join(""));
}

/** As sha256sum prints it. */
export function checksumLine(file: string, bytes: Uint8Array): string {
  return `${createHash("sha256").update(bytes).digest("hex")}  ${file}\n`;
}
