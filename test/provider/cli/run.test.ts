import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { version } from "../../../package.json";
import { CLI, ROOT } from "../../../scripts/paths.ts";
import { createHome } from "../../support/home.ts";

const PACKAGES = `terraform.local/local/k8s/${version}`;
const EXECUTABLE = `terraform-provider-k8s_v${version}`;

async function readFolder(folder) {
  const read = async (name) => [name, await readFile(join(folder, name), "utf8")];
  return Object.fromEntries(await Promise.all((await readdir(folder)).map(read)));
}

test("--version prints the version of package.json", async (t) => {
  const { cli } = await createHome(t);
  t.expect(await cli("--version")).toMatchObject({ exitCode: 0, stdout: version });
});

test.for([[[]], [["--help"]], [["install", "-h"]]])("%j explains install and does nothing", async ([args], t) => {
  const { cli, home } = await createHome(t);
  const result = await cli(...args);
  t.expect(result.exitCode).toBe(0);
  t.expect(result.stdout).toContain("install [--dir DIR] [--source ADDRESS]");
  t.expect(await readdir(home)).toEqual([]);
});

test.for([
  [["instal"], 'Unknown command "instal"'],
  [["constructor"], 'Unknown command "constructor"'],
  [["install", "--dri", "x"], "Unknown option '--dri'"],
  [["install", "--dir"], "argument missing"],
  [["install", "--dir="], "--dir is empty"],
  [["install", "mirror"], "Unexpected argument 'mirror'"],
  [["install", "--source", "acme/k8s"], "Expected HOST/NAMESPACE/k8s"],
  [["install", "--source", "../acme/k8s"], "Expected HOST/NAMESPACE/k8s"],
  [["install", "--source", "tf.example.com/acme/kube"], "Expected HOST/NAMESPACE/k8s"],
  [["install", "--dir", "file/mirror"], "Cannot install into"],
])("%j fails with a message and no stack trace", async ([args, message], t) => {
  const { cli, home, write } = await createHome(t);
  await write("file", "");
  const { exitCode, stderr } = await cli(...args);
  t.expect(exitCode).toBe(1);
  t.expect(stderr).toContain(message);
  t.expect(stderr).not.toMatch(/^\s+at /m);
  t.expect(await readdir(home)).toEqual(["file"]);
});

test("install writes the same bytes for four platforms, with no path of this machine", async (t) => {
  const { cli, home } = await createHome(t);
  const { stdout } = await cli("install");
  t.expect(stdout).toContain('k8s = { source = "terraform.local/local/k8s" }');
  t.expect(stdout).not.toContain("provider_installation");

  const packages = join(home, ".terraform.d/plugins", PACKAGES);
  const platforms = await readdir(packages);
  t.expect(platforms).toEqual(["darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64"]);
  const [first, ...others] = await Promise.all(platforms.map((name) => readFolder(join(packages, name))));
  t.expect(others).toEqual([first, first, first]);
  t.expect(first["THIRD-PARTY-NOTICES.txt"]).toMatch(/^js-yaml .*\n\n\(The MIT License\)/m);
  const text = Object.values(first).join("");
  t.expect([home, ROOT, process.execPath].filter((path) => text.includes(path))).toEqual([]);
});

test("--dir and --source move the package, and the output says how to point Terraform at it", async (t) => {
  const { cli, home } = await createHome(t);
  const { stdout } = await cli("install", "--dir=~/my mirror", "--source", "tf.example.com/Acme/k8s");
  t.expect(await readdir(join(home, "my mirror/tf.example.com/acme/k8s"))).toEqual([version]);
  t.expect(stdout).toContain('k8s = { source = "tf.example.com/acme/k8s" }');
  t.expect(stdout).toContain(`path    = "${home}/my mirror"`);
});

test("a second install touches nothing, and one over other content restores it and mentions lock files", async (t) => {
  const { cli, home } = await createHome(t);
  const folder = join(home, "m", PACKAGES, "linux_amd64");
  await cli("install", "--dir", "m");
  const [files, { ino, mtimeMs }] = [await readFolder(folder), await stat(join(folder, EXECUTABLE))];

  t.expect((await cli("install", "--dir", "m")).stdout).toContain("already installed");
  t.expect(await stat(join(folder, EXECUTABLE))).toMatchObject({ ino, mtimeMs });

  await writeFile(join(folder, "leftover.cjs"), "");
  t.expect((await cli("install", "--dir", "m")).stdout).toContain(".terraform.lock.hcl");
  t.expect(await readFolder(folder)).toEqual(files);
});

test.for([
  ["18.20.4", false],
  ["20.4.0", false],
  ["20.10.0", true],
  ["22.0.0", true],
])("Node %s is accepted: %s", async ([node, isAccepted], t) => {
  const { write } = await createHome(t);
  const pretend = await write("node.cjs", `Object.defineProperty(process.versions, "node", { value: "${node}" })`);
  const { all } = await execa(process.execPath, ["-r", pretend, CLI, "--version"], { reject: false, all: true });
  t.expect(all).toContain(isAccepted ? version : "needs Node.js 20.5 or later");
});
