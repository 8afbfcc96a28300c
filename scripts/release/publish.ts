// Makes a GitHub release of what release:gather wrote. Usage: npm run release:publish -- --tag vVERSION [--out DIR]
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { version } from "../../package.json";
import { PLATFORMS } from "../../provider/cli/mirror.ts";
import { ROOT } from "../paths.ts";
import { runScript } from "../script.ts";
import { releaseNotes } from "./changelog.ts";
import { CHECKSUMS, DEFAULT_FOLDER, MANIFEST, SIGNATURE, zipName } from "./files.ts";

await runScript(async () => {
  const { out, tag } = parseArgs({
    options: { out: { type: "string", default: DEFAULT_FOLDER }, tag: { type: "string", default: "" } },
  }).values;
  // A registry takes the version from the tag, and looks for files of that version.
  if (tag !== `v${version}`)
    throw new Error(`package.json is at ${version}, so --tag must be v${version}, not "${tag}".`);
  const notes = releaseNotes(await readFile(join(ROOT, "CHANGELOG.md"), "utf8"), version);
  const assets = [...PLATFORMS.map(zipName), MANIFEST, CHECKSUMS, SIGNATURE].map((file) => join(out, file));
  const missing = assets.filter((path) => !existsSync(path));
  if (missing.length > 0) throw new Error(`Run \`npm run release:gather\` first. Missing: ${missing.join(", ")}`);

  const flags = [
    "--verify-tag",
    "--title",
    tag,
    "--notes-file",
    "-",
    ...(version.includes("-") ? ["--prerelease"] : []),
  ];
  await execa("gh", ["release", "create", tag, ...flags, ...assets], { input: notes, stdout: "inherit" });
});
