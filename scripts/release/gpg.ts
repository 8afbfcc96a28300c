import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";

/** Runs gpg and returns what it prints. */
type Gpg = (args: string[], input?: string) => Promise<string>;

/** OpenPGP's numbers for RSA and DSA. The Terraform registry takes no other kind of key. */
const REGISTRY_ALGORITHMS = ["1", "17"];

export interface SigningKey {
  /** As `gpg --armor --export-secret-keys` prints it. */
  armored: string;
  passphrase: string;
}

/** Returns the fingerprint of the key, having written a detached, binary signature of `file` to `signature`. */
export function sign(file: string, signature: string, key: SigningKey): Promise<string> {
  return withKeyring(async (gpg) => {
    await gpg(["--import"], key.armored);
    const fingerprint = soleKeyIn(await gpg(["--list-secret-keys", "--with-colons"]));
    await gpg(["--passphrase-fd", "0", "--output", signature, "--detach-sign", file], `${key.passphrase}\n`);
    return fingerprint;
  });
}

/** Gives `use` an empty keyring, so that the user's own keys, settings and agent play no part. */
export async function withKeyring<T>(use: (gpg: Gpg) => Promise<T>): Promise<T> {
  const home = await mkdtemp(join(tmpdir(), "gpg-"));
  const run = async (program: string, args: string[], input = ""): Promise<string> => {
    const result = await execa(program, ["--homedir", home, ...args], { input, reject: false });
    if (result.code === "ENOENT") throw new Error(`Signing needs GnuPG, and there is no ${program} on PATH.`);
    if (result.failed) throw new Error(`${program} failed:\n${result.stderr}`);
    return result.stdout;
  };
  let agent: string | undefined;
  try {
    // This starts the agent, which would otherwise outlive us with the key in its memory.
    agent = /^D (\d+)$/m.exec(await run("gpg-connect-agent", ["getinfo pid", "/bye"]))?.[1];
    return await use((args, input) => run("gpg", ["--batch", "--yes", "--pinentry-mode", "loopback", ...args], input));
  } finally {
    if (agent) process.kill(Number(agent), "SIGKILL");
    await rm(home, { recursive: true, force: true });
  }
}

function soleKeyIn(listing: string): string {
  const records = listing.split("\n").map((line) => line.split(":"));
  const count = records.filter(([type]) => type === "sec").length;
  if (count !== 1) {
    throw new Error(`Expected one private key, and found ${count}. Use \`gpg --armor --export-secret-keys KEY\`.`);
  }
  const signers = records.filter((fields) => fields[0] === "sec" || (fields[0] === "ssb" && fields[11]?.includes("s")));
  if (!signers.every(([, , , algorithm = ""]) => REGISTRY_ALGORITHMS.includes(algorithm))) {
    throw new Error(
      "The Terraform registry takes only RSA and DSA keys. Make one with `gpg --quick-gen-key NAME rsa4096`.",
    );
  }
  return records.find(([type]) => type === "fpr")?.[9] ?? "";
}
