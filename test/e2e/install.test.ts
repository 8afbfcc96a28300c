import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { version } from "../../package.json";
import { createHome } from "../support/home.ts";
import { createTerraform, flatten } from "../support/terraform.ts";

const PROGRAMS = ["terraform", "tofu"];
const RESOURCE = 'resource "k8s_manifest" "none" { content = "" }\n';
const block = (name, stdout) => `${stdout.match(new RegExp(`^${name} \\{$[^]*?^\\}$`, "m"))[0]}\n`;

/** A new user who has run `install` and pasted what it printed. */
async function installed(t, ...args) {
  const user = await createHome(t);
  const { stdout } = await user.cli("install", ...args);
  const dir = dirname(await user.write("project/main.tf", block("terraform", stdout) + RESOURCE));
  return { ...user, stdout, dir };
}

test.for(PROGRAMS)("%s finds the default folder, below a package.json of type module", async (program, t) => {
  const { dir, env, write } = await installed(t);
  await write("package.json", '{ "type": "module" }');
  await write("project/package.json", '{ "type": "module" }');
  t.expect((await createTerraform(dir, env, program).run(["validate"])).stdout).toContain("configuration is valid");
});

test("the CLI configuration that install prints finds another folder and address", async (t) => {
  const { dir, env, write, stdout } = await installed(t, "--dir", "my mirror", "--source", "tf.example.com/acme/k8s");
  await write(".terraformrc", block("provider_installation", stdout));
  t.expect((await createTerraform(dir, env).run(["validate"])).stdout).toContain("configuration is valid");
});

test.for(PROGRAMS)(
  "%s locks Linux and macOS with one checksum, which a colleague's install matches",
  async (program, t) => {
    const [author, colleague] = await Promise.all([installed(t), installed(t)]);
    const platforms = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"].map((name) => `-platform=${name}`);
    const mirror = `-fs-mirror=${author.home}/.terraform.d/plugins`;
    const locked = await createTerraform(author.dir, author.env, program).start([
      "providers",
      "lock",
      mirror,
      ...platforms,
    ]);
    t.expect(locked.exitCode, locked.all).toBe(0);
    const lockFile = await readFile(join(author.dir, ".terraform.lock.hcl"), "utf8");
    t.expect(lockFile.match(/"h1:/g)).toHaveLength(1);

    await colleague.write("project/.terraform.lock.hcl", lockFile);
    const terraform = createTerraform(colleague.dir, colleague.env, program);
    // The second time, the plugin has run and cached its code.
    for (const args of [["init", "-lockfile=readonly"], ["validate"], ["validate"]]) {
      const result = await terraform.start(args);
      t.expect(result.exitCode, result.all).toBe(0);
    }
  },
);

test.for(PROGRAMS)("%s shows what to install when Node is missing or too old", async (program, t) => {
  const { dir, env, home, write } = await installed(t);
  const pretend = await write("old.cjs", 'Object.defineProperty(process.versions, "node", { value: "18.20.4" })');
  const terraform = createTerraform(dir, env, program);
  const failure = async (env) => flatten((await terraform.run(["validate"], [1], { env })).all);
  t.expect(await failure({ PATH: home })).toMatch(/needs Node.js 20.5 or later, and there is no node on PATH. Install/);
  t.expect(await failure({ NODE_OPTIONS: `-r ${pretend}` })).toMatch(
    /needs Node.js 20.5 or later.* is 18.20.4. Install/,
  );
});

test("the plugin, run by hand, says what it is", async (t) => {
  const { home, env } = await installed(t);
  const folder = join(home, ".terraform.d/plugins/terraform.local/local/k8s", version, "linux_amd64");
  const result = await execa(join(folder, `terraform-provider-k8s_v${version}`), { env, reject: false });
  t.expect(result.exitCode).toBe(1);
  t.expect(result.stderr).toContain("a plugin that Terraform or OpenTofu starts");
});
