// Writes the files of a Terraform registry release for this platform. Usage: npm run release [-- --out DIR]
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { type Zippable, zipSync } from "fflate";
import tmp from "tmp";
import { name, version } from "../../package.json";
import { NOTICES, PLUGIN_BUNDLE, ROOT } from "../paths.ts";
import { runScript } from "../script.ts";
import { buildExecutable } from "./executable.ts";

const SYSTEMS: Record<string, string> = { linux: "linux", darwin: "darwin" };
const ARCHITECTURES: Record<string, string> = { x64: "amd64", arm64: "arm64" };
const REGISTRY_MANIFEST = { version: 1, metadata: { protocol_versions: ["6.0"] } };
/** From the folder of the node program: in an official archive, and in a system package. */
const NODE_LICENCES = ["../LICENSE", "../share/doc/nodejs/LICENSE", "../share/doc/nodejs/copyright"];
const ZIP_UNIX = 3;
const PREFIX = `${name}_${version}`;

await runScript(async () => {
  const { out = join(ROOT, "release") } = parseArgs({ options: { out: { type: "string" } } }).values;
  const zip = join(out, `${PREFIX}_${platform()}.zip`);
  await mkdir(out, { recursive: true });
  await writeFile(zip, await buildZip());
  await writeFile(join(out, `${PREFIX}_manifest.json`), `${JSON.stringify(REGISTRY_MANIFEST, null, 2)}\n`);
  await writeFile(join(out, `${PREFIX}_SHA256SUMS`), await checksums(out));
  console.log(`Wrote ${zip}, with its manifest and checksums.`);
});

function platform(): string {
  const [system, architecture] = [SYSTEMS[process.platform], ARCHITECTURES[process.arch]];
  if (system && architecture) return `${system}_${architecture}`;
  throw new Error(
    `A release is built on Linux or macOS, on x64 or arm64. This is ${process.platform} ${process.arch}.`,
  );
}

async function buildZip(): Promise<Uint8Array> {
  tmp.setGracefulCleanup();
  const executable = await buildExecutable(tmp.dirSync({ unsafeCleanup: true }).name);
  const nodeLicence = NODE_LICENCES.map((path) => join(dirname(process.execPath), path)).find(existsSync);
  if (!nodeLicence) throw new Error(`The zip must carry Node's licence, and there is none near ${process.execPath}.`);
  const entry = (bytes: Buffer, mode = 0o100644): Zippable[string] => [bytes, { os: ZIP_UNIX, attrs: mode << 16 }];
  return zipSync(
    {
      [`${name}_v${version}`]: entry(executable, 0o100755),
      LICENSE: entry(await readFile(join(ROOT, "LICENSE"))),
      "LICENSE.node": entry(await readFile(nodeLicence)),
      [NOTICES]: entry(await readFile(join(dirname(PLUGIN_BUNDLE), NOTICES))),
    },
    // A fixed date, so that the zip's checksum depends on its files alone.
    { mtime: "2000-01-01T00:00:00" },
  );
}

/** Covers the zips of other platforms too, if they have been copied into the folder. */
async function checksums(folder: string): Promise<string> {
  const files = (await readdir(folder)).filter((file) => file.startsWith(`${PREFIX}_`) && /\.(zip|json)$/.test(file));
  const lines = files.sort().map(async (file) => {
    const bytes = await readFile(join(folder, file));
    return `${createHash("sha256").update(bytes).digest("hex")}  ${file}\n`;
  });
  return (await Promise.all(lines)).join("");
}
