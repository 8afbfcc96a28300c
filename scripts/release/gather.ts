// Turns a folder with the zip of each platform into a signed release and a network mirror.
// Usage: npm run release:gather [-- --out DIR --source ADDRESS... --platform OS_ARCH...]
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { PLATFORMS } from "../../provider/cli/mirror.ts";
import { DEFAULT_SOURCE } from "../../schema/index.ts";
import { runScript } from "../script.ts";
import { CHECKSUMS, DEFAULT_FOLDER, SIGNATURE, writeManifestAndChecksums, zipName } from "./files.ts";
import { type SigningKey, sign } from "./gpg.ts";
import { addressesOf, addToMirror, describeArchives } from "./mirror.ts";

await runScript(async () => {
  const { out, source, platform } = parseArgs({
    options: {
      out: { type: "string", default: DEFAULT_FOLDER },
      source: { type: "string", multiple: true, default: [DEFAULT_SOURCE] },
      platform: { type: "string", multiple: true, default: [...PLATFORMS] },
    },
  }).values;
  const addresses = source.flatMap(addressesOf);
  const key = keyFromEnvironment();
  requireZips(out, platform);
  const archives = await describeArchives(out);

  // If signing fails, an earlier signature must not stay beside the new checksums.
  await rm(join(out, SIGNATURE), { force: true });
  await writeManifestAndChecksums(out);
  const fingerprint = await sign(join(out, CHECKSUMS), join(out, SIGNATURE), key);
  console.log(`Signed the release in ${out} for ${Object.keys(archives).join(", ")}, with the key ${fingerprint}.`);

  for (const address of addresses) await addToMirror(join(out, "mirror", address), out, archives);
  console.log(`Wrote a network mirror of ${addresses.join(" and ")} in ${join(out, "mirror")}.`);
});

function keyFromEnvironment(): SigningKey {
  const { GPG_PRIVATE_KEY: armored, GPG_PASSPHRASE: passphrase = "" } = process.env;
  if (armored) return { armored, passphrase };
  throw new Error("Set GPG_PRIVATE_KEY to what `gpg --armor --export-secret-keys KEY` prints.");
}

function requireZips(folder: string, platforms: string[]): void {
  const missing = platforms.map(zipName).filter((zip) => !existsSync(join(folder, zip)));
  if (missing.length === 0) return;
  throw new Error(
    `${folder} lacks ${missing.join(", ")}.\n` +
      "Run `npm run release` on each platform and copy its zip there, or name those you want with --platform.",
  );
}
