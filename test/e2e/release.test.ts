import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, symlink } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { unzipSync } from "fflate";
import { test } from "vitest";
import { version } from "../../package.json";
import { ROOT } from "../../scripts/paths.ts";
import { tool } from "../../scripts/tools.ts";
import { createHome } from "../support/home.ts";
import { createTerraform } from "../support/terraform.ts";
import { createWorkspace } from "../support/workspace.ts";

const PREFIX = `terraform-provider-k8s_${version}`;
const settings = (mode) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { mode } });

test("the release has the registry's layout, and its zip does the main job with no Node on PATH", async (t) => {
  const { home, env } = await createHome(t);
  // Terraform takes a zip of this name from its plugin folder as it is.
  const out = join(home, ".terraform.d/plugins/terraform.local/local/k8s");
  await execa(process.execPath, ["--import", "tsx", "scripts/release/main.ts", "--out", out], { cwd: ROOT });

  const zip = `${PREFIX}_${process.platform}_${process.arch.replace("x64", "amd64")}.zip`;
  const [manifest, sums] = [`${PREFIX}_manifest.json`, `${PREFIX}_SHA256SUMS`];
  const read = (name) => readFile(join(out, name));
  const sumLine = async (name) =>
    `${createHash("sha256")
      .update(await read(name))
      .digest("hex")}  ${name}\n`;
  t.expect((await readdir(out)).sort()).toEqual([sums, zip, manifest]);
  t.expect(String(await read(sums))).toBe((await sumLine(zip)) + (await sumLine(manifest)));
  t.expect(JSON.parse(await read(manifest))).toEqual({ version: 1, metadata: { protocol_versions: ["6.0"] } });
  const texts = unzipSync(await read(zip), { filter: ({ name }) => !name.startsWith("terraform-provider") });
  t.expect(Object.keys(texts)).toEqual(["LICENSE", "LICENSE.node", "THIRD-PARTY-NOTICES.txt"]);

  const bin = join(home, "bin");
  await mkdir(bin);
  await symlink(tool("kubectl"), join(bin, "kubectl"));
  const { dir, declare, kubectl, kubeconfig } = await createWorkspace();
  const terraform = createTerraform(dir, { ...env, PATH: bin, KUBECONFIG: kubeconfig });
  await declare([settings("blue")]);
  await terraform.apply();
  await terraform.emptyPlan();
  await kubectl.patch("configmap/settings", { data: { mode: "green" } });
  t.expect(await terraform.apply()).toContain('"green" -> "blue"');
  t.expect((await kubectl.get("configmap/settings")).data).toEqual({ mode: "blue" });
  await terraform.destroy();
  t.expect(await kubectl.get("configmap/settings")).toBeUndefined();
});
