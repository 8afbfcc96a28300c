// Builds, smoke-tests and zips the executable, kubectl and Helm for this platform. Usage: npm run release [-- --out DIR]
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runScript, scratchFolder } from "../script.ts";
import { addCarriedTools } from "./carried.ts";
import { buildExecutable } from "./executable.ts";
import { DEFAULT_FOLDER, EXECUTABLE, writeManifestAndChecksums, zipName } from "./files.ts";
import { smokeTest, smokeTestTools } from "./smoke.ts";
import { addLicences, zipOf } from "./zip.ts";

const SYSTEMS: Record<string, string> = { linux: "linux", darwin: "darwin" };
const ARCHITECTURES: Record<string, string> = { x64: "amd64", arm64: "arm64" };

await runScript(async ({ defer }) => {
  const { out = DEFAULT_FOLDER } = parseArgs({ options: { out: { type: "string" } } }).values;
  const zip = join(out, zipName(platform()));
  const scratch = await scratchFolder("k8s-release-", defer);
  const folder = join(scratch, "package");

  await mkdir(folder);
  await buildExecutable(join(folder, EXECUTABLE), scratch);
  await addLicences(folder);
  await addCarriedTools(folder, platform());
  await smokeTest(join(folder, EXECUTABLE));
  await smokeTestTools(folder);
  await mkdir(out, { recursive: true });
  await writeFile(zip, await zipOf(folder));
  await writeManifestAndChecksums(out);
  console.log(`The programs passed their smoke test. Wrote ${zip}, with its manifest and checksums.`);
});

function platform(): string {
  const [system, architecture] = [SYSTEMS[process.platform], ARCHITECTURES[process.arch]];
  if (system && architecture) return `${system}_${architecture}`;
  throw new Error(
    `A release is built on Linux or macOS, on x64 or arm64. This is ${process.platform} ${process.arch}.`,
  );
}
