import { cp, mkdir, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { execa } from "execa";
import { inject } from "vitest";
import { CLI, ROOT } from "../../scripts/paths.ts";
import { createWorkspace } from "./workspace.ts";

const LEFTOVERS = /^(?:generated|cdktf\.out|\.terraform.*|terraform\.tfstate.*)$/;

/** A workspace that holds a copy of an example, as a project that depends on this package. */
export async function createExample(name, options) {
  const PATH = `${inject("env").PATH}:${join(ROOT, "test/fixtures/bin")}`;
  const workspace = await createWorkspace({ ...options, env: { PATH } });
  const { dir, env } = workspace;
  await cp(join(ROOT, "examples", name), dir, { recursive: true, filter: (path) => !LEFTOVERS.test(basename(path)) });
  await workspace.write("package.json", '{ "type": "module" }');
  await mkdir(join(dir, "node_modules"));
  await symlink(ROOT, join(dir, "node_modules/terraform-provider-k8s"));
  for (const module of [".bin", "cdk8s", "cdktf", "constructs", "tsx"]) {
    await symlink(join(ROOT, "node_modules", module), join(dir, "node_modules", module));
  }
  const run = (file, args) => execa(file, args, { cwd: dir, env, extendEnv: false });
  return {
    ...workspace,
    types: (...args) => run(process.execPath, [CLI, "types", ...args, "--out", "generated"]),
    tsx: (file) => run(join(dir, "node_modules/.bin/tsx"), [file]),
  };
}
