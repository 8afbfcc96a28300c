import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Zippable, zipSync } from "fflate";
import { NOTICES, PLUGIN_BUNDLE, ROOT } from "../paths.ts";
import { EXECUTABLE } from "./files.ts";

/** From the folder of the node program: in an official archive, and in a system package. */
const NODE_LICENCES = ["../LICENSE", "../share/doc/nodejs/LICENSE", "../share/doc/nodejs/copyright"];
const ZIP_UNIX = 3;

/** The executable, with the licences of all that is in it. */
export async function buildZip(executable: string): Promise<Uint8Array> {
  const nodeLicence = NODE_LICENCES.map((path) => join(dirname(process.execPath), path)).find(existsSync);
  if (!nodeLicence) throw new Error(`The zip must carry Node's licence, and there is none near ${process.execPath}.`);
  return zipSync(
    {
      [EXECUTABLE]: await entry(executable, 0o100755),
      LICENSE: await entry(join(ROOT, "LICENSE")),
      "LICENSE.node": await entry(nodeLicence),
      [NOTICES]: await entry(join(dirname(PLUGIN_BUNDLE), NOTICES)),
    },
    // A fixed date, so that the zip's checksum depends on its files alone.
    { mtime: "2000-01-01T00:00:00" },
  );
}

async function entry(path: string, mode = 0o100644): Promise<Zippable[string]> {
  return [await readFile(path), { os: ZIP_UNIX, attrs: mode << 16 }];
}
