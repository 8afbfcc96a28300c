import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "vitest";
import { chartFiles, configMapTemplate, LOGIN, startChartRegistry } from "../support/charts.ts";
import { createWorkspace } from "../support/workspace.ts";

/** What Node does for a uid that has no HOME and no account. Only root could run a test as one. */
const NO_ACCOUNT = 'require("node:os").homedir = () => { throw new Error("uv_os_homedir returned ENOENT"); };';

test("a chart needs no home folder, and no cache that is writable or whole", async (context) => {
  const { expect } = context;
  const [workspace, registry] = await Promise.all([createWorkspace(), startChartRegistry(context)]);
  const { configure, terraform, kubectl, write, dir, namespace } = workspace;
  await registry.publish("1.0.0", chartFiles({ "a.yaml": configMapTemplate("settings", { mode: ".Values.mode" }) }));
  async function apply(mode, env) {
    await configure(`resource "k8s_chart" "test" {
      name = "shop"
      namespace = "${namespace}"
      repository = "${registry.url}"
      repository_username = "${LOGIN.username}"
      repository_password = "${LOGIN.password}"
      chart = "shop"
      version = "1.0.0"
      values = ["mode: ${mode}"]
    }`);
    await terraform.run(["apply", "-auto-approve"], [0], { env });
    expect((await kubectl.get("configmap/settings")).data).toEqual({ mode });
  }

  await apply("bare", { HOME: undefined, NODE_OPTIONS: `--require ${await write("no-account.cjs", NO_ACCOUNT)}` });
  expect(await readdir(dir)).not.toContain(".cache");
  await apply("unwritable", { XDG_CACHE_HOME: await write("not-a-folder", "") });

  const HOME = join(dir, "home");
  await apply("whole", { HOME });
  const entries = await readdir(join(HOME, ".cache"), { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  expect(files).not.toEqual([]);
  for (const file of files) await writeFile(file, (await readFile(file)).subarray(0, -20));
  await apply("truncated", { HOME });
});
