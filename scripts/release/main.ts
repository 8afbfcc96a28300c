// Builds, smoke-tests and zips the executable for this platform. Usage: npm run release [-- --out DIR]
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runScript, scratchFolder } from "../script.ts";
import { buildExecutable } from "./executable.ts";
import { DEFAULT_FOLDER, writeManifestAndChecksums, zipName } from "./files.ts";
import { smokeTest } from "./smoke.ts";
import { buildZip } from "./zip.ts";

const SYSTEMS: Record<string, string> = { linux: "linux", darwin: "darwin" };
const ARCHITECTURES: Record<string, string> = { x64: "amd64", arm64: "arm64" };

await runScript(async ({ defer }) => {
  const { out = DEFAULT_FOLDER } = parseArgs({ options: { out: { type: "string" } } }).values;
  const zip = join(out, zipName(platform()));
  const scratch = await scratchFolder("k8s-release-", defer);

  const executable = await buildExecutable(scratch);
  await smokeTest(executable);
  await mkdir(out, { recursive: true });
  await writeFile(zip, await buildZip(executable));
  await writeManifestAndChecksums(out);
  console.log(`The executable passed its smoke test. Wrote ${zip}, with its manifest and checksums.`);
});

function platform(): string {
  const [system, architecture] = [SYSTEMS[process.platform], ARCHITECTURES[process.arch]];
  if (system && architecture) return `${system}_${architecture}`;
  throw new Error(
    `A release is built on Linux or macOS, on x64 or arm64. This is ${process.platform} ${process.arch}.`,
  );
}
