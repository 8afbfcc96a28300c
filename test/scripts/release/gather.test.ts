import { chmod, readdir, readFile, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { execa } from "execa";
import { zipSync } from "fflate";
import { beforeAll, expect, test } from "vitest";
import { version } from "../../../package.json";
import { PLATFORMS } from "../../../provider/cli/mirror.ts";
import { ROOT } from "../../../scripts/paths.ts";
import { releaseNotes } from "../../../scripts/release/changelog.ts";
import { withKeyring } from "../../../scripts/release/gpg.ts";
import { createFolder, writeFiles } from "../../support/folder.ts";
import { createKey, releaseScript } from "../../support/release.ts";

const PREFIX = `terraform-provider-k8s_${version}`;
const ZIPS = PLATFORMS.map((platform) => `${PREFIX}_${platform}.zip`).sort();
const [MANIFEST, SUMS, SIGNATURE] = [`${PREFIX}_manifest.json`, `${PREFIX}_SHA256SUMS`, `${PREFIX}_SHA256SUMS.sig`];

const zipOf = (name, text) => Buffer.from(zipSync({ [name]: Buffer.from(text) }));
/** Small stand-ins for what the four runners build. */
const createZips = (more = {}) =>
  createFolder({
    ...Object.fromEntries(ZIPS.map((zip) => [zip, zipOf(`terraform-provider-k8s_v${version}`, zip)])),
    ...more,
  });

let key;
beforeAll(async () => {
  key = await createKey();
});

test("four zips are signed with a protected key, mirrored beside an older version, and published", async () => {
  const locked = await createKey({ passphrase: "two words" });
  const address = "mirror/registry.opentofu.org/acme/k8s";
  const out = await createZips({ [`${address}/0.0.1.json`]: {}, "terraform-provider-k8s_0.0.1_linux_arm.zip": "old" });
  const gather = (env) => releaseScript("gather", ["--out", out, "--source", "Acme/k8s"], env);
  // As a key arrives from an editor on Windows.
  const gathered = await gather({
    ...locked.env,
    GPG_PRIVATE_KEY: locked.env.GPG_PRIVATE_KEY.replaceAll("\n", "\r\n"),
  });
  expect(gathered.exitCode, gathered.all).toBe(0);

  const { stdout } = await execa("sha256sum", ["--check", SUMS], { cwd: out });
  expect(stdout.split("\n")).toEqual([...ZIPS, MANIFEST].map((file) => `${file}: OK`));
  expect(await readFile(join(out, SIGNATURE), "utf8")).not.toContain("BEGIN PGP");
  await withKeyring(async (gpg) => {
    await gpg(["--import"], locked.publicKey);
    const status = await gpg(["--status-fd", "1", "--verify", join(out, SIGNATURE), join(out, SUMS)]);
    expect(status).toContain(`GOODSIG ${locked.id}`);
  });

  const json = async (file) => JSON.parse(await readFile(join(out, address, file), "utf8"));
  expect(await readdir(join(out, "mirror"))).toEqual(["registry.opentofu.org", "registry.terraform.io"]);
  expect(await json("index.json")).toEqual({ versions: { "0.0.1": {}, [version]: {} } });
  const { archives } = await json(`${version}.json`);
  expect(Object.keys(archives)).toEqual(PLATFORMS.toSorted());
  expect(await readdir(join(out, address))).toEqual(
    expect.arrayContaining(Object.values(archives).map((it) => it.url)),
  );

  const bin = await createFolder({ gh: '#!/bin/sh\nprintf "%s\\n" "$@" > "$0.args"\ncat > "$0.notes"\n' });
  await chmod(join(bin, "gh"), 0o755);
  const publish = (tag) =>
    releaseScript("publish", ["--out", out, "--tag", tag], { PATH: `${bin}:${process.env.PATH}` });
  expect((await publish("v99.0.0")).stderr).toContain(`--tag must be v${version}`);
  expect((await publish(`v${version}`)).exitCode).toBe(0);
  const args = (await readFile(join(bin, "gh.args"), "utf8")).trim().split("\n");
  expect(args.slice(0, 3)).toEqual(["release", "create", `v${version}`]);
  expect(
    args
      .filter((arg) => arg.startsWith(out))
      .map((path) => basename(path))
      .sort(),
  ).toEqual([...ZIPS, MANIFEST, SUMS, SIGNATURE].sort());
  const changelog = await readFile(join(ROOT, "CHANGELOG.md"), "utf8");
  expect(await readFile(join(bin, "gh.notes"), "utf8")).toBe(releaseNotes(changelog, version));

  expect((await gather({ ...locked.env, GPG_PASSPHRASE: "wrong" })).stderr).toContain("Bad passphrase");
  expect((await publish(`v${version}`)).stderr).toContain(`Missing: ${join(out, SIGNATURE)}`);
});

const withKey = (GPG_PRIVATE_KEY) => ({ env: { GPG_PRIVATE_KEY } });

test.for([
  ["a missing platform", (out) => rm(join(out, ZIPS[0])), `lacks ${ZIPS[0]}.`],
  ["a zip that is cut short", (out) => writeFiles(out, { [ZIPS[1]]: "PK" }), `${ZIPS[1]} is damaged`],
  ["a zip of something else", (out) => writeFiles(out, { [ZIPS[1]]: zipOf("a", "") }), "does not hold terraform-"],
  ["an address of another provider", () => ({ args: ["--source", "acme/helm"] }), '"acme/helm" is not valid'],
  ["no key", () => withKey(""), "Set GPG_PRIVATE_KEY"],
  ["the public key", () => withKey(key.publicKey), "Expected one private key, and found 0"],
  ["an elliptic key", () => createKey({ algorithm: "ed25519" }), "only RSA and DSA"],
])("%s is refused, and nothing is signed", async ([, prepare, message]) => {
  const out = await createZips();
  const { args = [], env } = (await prepare(out)) ?? {};
  const { exitCode, stderr } = await releaseScript("gather", ["--out", out, ...args], { ...key.env, ...env });
  expect(stderr).toContain(message);
  expect(exitCode).toBe(1);
  expect((await readdir(out)).filter((file) => [SIGNATURE, "mirror"].includes(file))).toEqual([]);
});

test("the notes of a release are its entry in the changelog", () => {
  const changelog = "# Changelog\r\n\r\n## 1.0.10 (next)\r\n\r\n- Ten\r\n\r\n## 1.0.1\r\n\r\n### Fixed\r\n- One\r\n";
  expect(releaseNotes(changelog, "1.0.10")).toBe("- Ten");
  expect(releaseNotes(changelog, "1.0.1")).toBe("### Fixed\n- One");
  expect(() => releaseNotes(changelog, "1.0.0")).toThrow('no entry under "## 1.0.0"');
});
