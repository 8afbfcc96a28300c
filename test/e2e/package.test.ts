import { mkdir, readdir, readFile, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { inject, test } from "vitest";
import { version } from "../../package.json";
import { PLUGIN_BUNDLE, ROOT } from "../../scripts/paths.ts";
import { TOOLS_BIN } from "../../scripts/tools.ts";
import { copyBasicExample, createHome } from "../support/home.ts";
import { createKubectl } from "../support/kubectl.ts";
import { createTerraform } from "../support/terraform.ts";
import { newNamespace } from "../support/workspace.ts";

/** A repository of the working tree. Packing runs the build, which must not replace the dist/ that other tests use. */
async function createCheckout(dir) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  const env = { GIT_CONFIG_GLOBAL: "/dev/null", PATH: process.env.PATH };
  const git = (...args) => execa("git", [...identity, ...args], { cwd: dir, env, extendEnv: false });
  await mkdir(dir);
  await git("init");
  await git("--work-tree", ROOT, "add", "--all");
  await git("commit", "--message", "Snapshot");
  await git("reset", "--hard");
}

// npm keeps the real home folder, for the user's registry settings and cache.
const npm = (cwd, ...args) => execa("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], { cwd });

const ROUTES = {
  async "npm pack"(checkout) {
    await symlink(join(ROOT, "node_modules"), join(checkout, "node_modules"));
    await npm(checkout, "pack");
    return join(checkout, `terraform-provider-k8s-${version}.tgz`);
  },
  "a git URL": async (checkout) => `git+file://${checkout}`,
};

test.for(Object.keys(ROUTES))(
  "from %s, the example applies with the checkout and the package gone",
  async (route, t) => {
    const { home, env, write } = await createHome(t);
    const [checkout, project] = [join(home, "checkout"), join(home, "project")];
    await createCheckout(checkout);
    await write("project/package.json", '{ "type": "module" }');
    await npm(project, "install", await ROUTES[route](checkout));
    await rm(checkout, { recursive: true });

    const installed = join(project, "node_modules/terraform-provider-k8s");
    t.expect(await readdir(installed)).toContain("LICENSE");
    const notices = await readFile(join(installed, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
    for (const library of ["@msgpack/msgpack", "js-yaml", "tar"]) t.expect(notices).toContain(`\n${library} `);
    // Every build of one commit must match the same lock file.
    const bundle = await readFile(join(installed, "dist/plugin/provider.cjs"));
    t.expect(bundle.equals(await readFile(PLUGIN_BUNDLE))).toBe(true);
    await execa(join(project, "node_modules/.bin/terraform-provider-k8s"), ["install"], { env, extendEnv: false });
    await rm(join(project, "node_modules"), { recursive: true });

    const cluster = inject("cluster");
    const namespace = newNamespace();
    await copyBasicExample(project, namespace);
    const terraform = createTerraform(project, {
      ...env,
      PATH: `${TOOLS_BIN}:${env.PATH}`,
      KUBECONFIG: cluster.kubeconfig,
    });
    await terraform.apply();
    t.expect((await createKubectl(cluster, namespace).get("deployment/web")).spec.replicas).toBe(2);
    await terraform.emptyPlan();
  },
);
