import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { CLI, ROOT } from "../../scripts/paths.ts";

/** The empty home folder of a new user: no provider, no CLI configuration. It is removed when the test ends. */
export async function createHome({ onTestFinished }) {
  const home = await mkdtemp(join(tmpdir(), "k8s-home-"));
  onTestFinished(() => rm(home, { recursive: true, force: true }));
  const env = { HOME: home, PATH: process.env.PATH, CHECKPOINT_DISABLE: "1" };
  return {
    home,
    env,
    /** The built command line. Never rejects. */
    cli: (...args) => execa(process.execPath, [CLI, ...args], { cwd: home, env, extendEnv: false, reject: false }),
    async write(name, text, mode = 0o644) {
      await mkdir(dirname(join(home, name)), { recursive: true });
      await writeFile(join(home, name), text, { mode });
      return join(home, name);
    },
  };
}

/** Copies examples/basic into `dir`, with names of its own, so that tests can apply it side by side. */
export async function copyBasicExample(dir, namespace) {
  await mkdir(dir, { recursive: true });
  await cp(join(ROOT, "examples/basic/main.tf"), join(dir, "main.tf"));
  const yaml = await readFile(join(ROOT, "examples/basic/hello.yaml"), "utf8");
  await writeFile(join(dir, "hello.yaml"), yaml.replaceAll("hello", namespace));
  await writeFile(join(dir, "terraform.tfvars"), "wait = false\n");
  return dir;
}
