import { join } from "node:path";
import { execa } from "execa";
import { ROOT } from "../../scripts/paths.ts";
import { withKeyring } from "../../scripts/release/gpg.ts";
import { RELEASE_BIN } from "../../scripts/tools.ts";

// `withKeyring` takes gpg from PATH, as do the scripts, which inherit it.
process.env.PATH = `${RELEASE_BIN}:${process.env.PATH}`;

/** Runs a script of scripts/release without npm, which would build again under other tests. Never rejects. */
export const releaseScript = (name, args, env = {}) =>
  execa(process.execPath, ["--import", "tsx", join("scripts/release", `${name}.ts`), ...args], {
    cwd: ROOT,
    env,
    reject: false,
    all: true,
  });

/** A throwaway key. `env` gives it to release:gather. */
export function createKey({ algorithm = "rsa2048", passphrase = "" } = {}) {
  return withKeyring(async (gpg) => {
    const unlocked = (...args) => gpg(["--passphrase-fd", "0", ...args], `${passphrase}\n`);
    await unlocked("--quick-gen-key", "Throwaway", algorithm, "sign");
    return {
      id: (await gpg(["--list-keys", "--with-colons"])).match(/^pub:.*/m)[0].split(":")[4],
      publicKey: await gpg(["--armor", "--export"]),
      env: { GPG_PRIVATE_KEY: await unlocked("--armor", "--export-secret-keys"), GPG_PASSPHRASE: passphrase },
    };
  });
}
