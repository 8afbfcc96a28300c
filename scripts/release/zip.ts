import { existsSync } from "node:fs";
import { copyFile, readdir, readFile, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Zippable, zipSync } from "fflate";
import { NOTICES, PLUGIN_BUNDLE, ROOT } from "../paths.ts";

/** From the folder of the node program: in an official archive, and in a system package. */
const NODE_LICENCES = ["../LICENSE", "../share/doc/nodejs/LICENSE", "../share/doc/nodejs/copyright"];
const ZIP_UNIX = 3;

/** The licences of all that is in the executable. */
export async function addLicences(folder: string): Promise<void> {
  const nodeLicence = NODE_LICENCES.map((path) => join(dirname(process.execPath), path)).find(existsSync);
  if (!nodeLicence) throw new Error(`The zip must carry Node's licence, and there is none near ${process.execPath}.`);
  await copyFile(join(ROOT, "LICENSE"), join(folder, "LICENSE"));
  await copyFile(nodeLicence, join(folder, "LICENSE.node"));
  await copyFile(join(dirname(PLUGIN_BUNDLE), NOTICES), join(folder, NOTICES));
}

/** With a fixed order, date and modes, so that the zip's checksum depends on its files alone. */
export async function zipOf(folder: string): Promise<Uint8Array> {
  const files: Zippable = {};
  for (const name of (await readdir(folder, { recursive: true })).sort()) {
    const stats = await stat(join(folder, name));
    const mode = stats.mode & 0o100 ? 0o100755 : 0o100644;
    if (stats.isFile()) files[name] = [await readFile(join(folder, name)), { os: ZIP_UNIX, attrs: mode << 16 }];
  }
  return zipSync(files, { mtime: "2000-01-01T00:00:00" });
}
