import { chmod, copyFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { PLUGIN_BUNDLE, ROOT } from "../paths.ts";

/** Node looks for an embedded program once postject has flipped the byte after this text. */
const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

/** Writes a copy of the running Node with the plugin inside it. `scratch` is a folder to work in. */
export async function buildExecutable(executable: string, scratch: string): Promise<void> {
  const isLinked = Object.entries(process.config.variables).some(
    ([key, on]) => /^node_shared/.test(key) && on === true,
  );
  if (isLinked || !(await readFile(process.execPath)).includes(FUSE)) {
    throw new Error(
      `${process.execPath} cannot be made self-contained: it is linked to shared libraries, or built without ` +
        "single executable support. Run the release with a Node from https://nodejs.org.",
    );
  }
  const run = execa({ cwd: scratch, preferLocal: true, localDir: ROOT });
  // Relative names, because the blob records them.
  const config = { main: "provider.cjs", output: "blob", useCodeCache: true, disableExperimentalSEAWarning: true };
  await copyFile(PLUGIN_BUNDLE, join(scratch, config.main));
  await writeFile(join(scratch, "sea.json"), JSON.stringify(config));
  await run(process.execPath, ["--experimental-sea-config", "sea.json"]);

  await copyFile(process.execPath, executable);
  await chmod(executable, 0o755);
  const inject = [executable, "NODE_SEA_BLOB", config.output, "--sentinel-fuse", FUSE];
  if (process.platform === "darwin") {
    // macOS kills a program whose signature no longer matches.
    await run("codesign", ["--remove-signature", executable]);
    await run("postject", [...inject, "--macho-segment-name", "NODE_SEA"]);
    await run("codesign", ["--sign", "-", executable]);
  } else {
    await run("postject", inject);
  }
}
