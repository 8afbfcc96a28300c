import { createHash } from "node:crypto";
import { appendFile, cp, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { beforeAll, expect, inject, test } from "vitest";
import { version } from "../../package.json";
import { ROOT } from "../../scripts/paths.ts";
import { chartFiles, configMapTemplate } from "../support/charts.ts";
import { writeFiles } from "../support/folder.ts";
import { createHome } from "../support/home.ts";
import { startProviderHost } from "../support/provider-host.ts";
import { createKey, releaseScript } from "../support/release.ts";
import { createTerraform, flatten } from "../support/terraform.ts";
import { createWorkspace } from "../support/workspace.ts";

const PROGRAMS = ["terraform", "tofu"];
const PREFIX = `terraform-provider-k8s_${version}`;
const PLATFORM = `${process.platform}_${process.arch.replace("x64", "amd64")}`;
const [ZIP, MANIFEST, SUMS] = [`${PREFIX}_${PLATFORM}.zip`, `${PREFIX}_manifest.json`, `${PREFIX}_SHA256SUMS`];
const LOCAL = "terraform.local/local/k8s";
const settings = (mode) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { mode } });

/** What `release` wrote, and a copy of it that `release:gather` has finished. */
let built;
let published;

beforeAll(async () => {
  const dir = await mkdtemp(join(inject("env").HOME, "release-"));
  built = join(dir, "built");
  const [build, key] = await Promise.all([releaseScript("main", ["--out", built]), createKey()]);
  expect(build.exitCode, build.all).toBe(0);
  published = { folder: join(dir, "published"), key };
  await cp(built, published.folder, { recursive: true });
  const args = ["--out", published.folder, "--platform", PLATFORM, "--source", "acme/k8s"];
  const gather = await releaseScript("gather", args, key.env);
  expect(gather.exitCode, gather.all).toBe(0);
});

/** A new user with a configuration, nothing on PATH, and no host in reach but the release's. */
async function createUser(t, program) {
  const [{ home, env, write }, workspace] = await Promise.all([createHome(t), createWorkspace({ program })]);
  const server = await startProviderHost(t, workspace, published);
  const bin = join(home, "bin");
  await workspace.declare([settings("blue")]);
  const [main, variables] = [join(workspace.dir, "main.tf"), { PATH: bin, KUBECONFIG: workspace.kubeconfig }];
  return {
    home,
    write,
    server,
    workspace,
    terraform: createTerraform(workspace.dir, { ...env, ...server.env, ...variables }, program),
    setSource: async (source) => writeFile(main, (await readFile(main, "utf8")).replace(LOCAL, source)),
  };
}

async function expectRepairAndDestroy({ expect }, { terraform, workspace: { kubectl }, server }) {
  await kubectl.patch("configmap/settings", { data: { mode: "green" } });
  expect(await terraform.apply()).toContain("green -> blue");
  expect((await kubectl.get("configmap/settings")).data).toEqual({ mode: "blue" });
  await terraform.destroy();
  expect(await kubectl.get("configmap/settings")).toBeUndefined();
  expect(server.strays).toEqual([]);
}

/** The first block of a language under a heading of the guide, for the namespace acme. */
async function documented(heading, language) {
  const guide = await readFile(join(ROOT, "docs/guides/installing.md"), "utf8");
  return guide
    .split(`\n## ${heading}\n`)[1]
    .split(`\`\`\`${language}\n`)[1]
    .split("```")[0]
    .replaceAll("NAMESPACE", "acme");
}

test("the release has the registry's layout, and its zip does the main job with no Node, kubectl or Helm on PATH", async (t) => {
  const read = (name) => readFile(join(built, name));
  const sumLine = async (name) =>
    `${createHash("sha256")
      .update(await read(name))
      .digest("hex")}  ${name}\n`;
  t.expect((await readdir(built)).sort()).toEqual([SUMS, ZIP, MANIFEST]);
  t.expect(String(await read(SUMS))).toBe((await sumLine(ZIP)) + (await sumLine(MANIFEST)));
  t.expect(JSON.parse(await read(MANIFEST))).toEqual({ version: 1, metadata: { protocol_versions: ["6.0"] } });
  const texts = unzipSync(await read(ZIP), { filter: ({ name }) => /LICENSE|NOTICES/.test(name) });
  const carried = ["tools/LICENSE.helm", "tools/LICENSE.kubectl"];
  t.expect(Object.keys(texts)).toEqual(["LICENSE", "LICENSE.node", "THIRD-PARTY-NOTICES.txt", ...carried]);
  for (const name of carried) t.expect(String(Buffer.from(texts[name]))).toContain("Apache License");

  const user = await createUser(t, "terraform");
  // Terraform takes a zip of this name from its plugin folder as it is.
  await cp(built, join(user.home, ".terraform.d/plugins", LOCAL), { recursive: true });
  const { dir, kubectl, namespace } = user.workspace;
  await writeFiles(join(dir, "shop"), chartFiles({ "a.yaml": configMapTemplate("charted", { by: ".Release.Name" }) }));
  const chart = `resource "k8s_chart" "shop" {\nname = "shop"\nnamespace = "${namespace}"\nchart = "./shop"\n}\n`;
  await appendFile(join(dir, "main.tf"), chart);
  const logOf = async (...args) => (await user.terraform.run(args, [0], { env: { TF_LOG_PROVIDER: "debug" } })).stderr;
  const log = await logOf("apply", "-auto-approve");
  t.expect(log).toMatch(/kubectl is \S+\/tools\/kubectl, which comes with the provider/);
  t.expect(log).toMatch(/helm is \S+\/tools\/helm, which comes with the provider/);
  t.expect((await kubectl.get("configmap/charted")).data).toEqual({ by: "shop" });
  await user.terraform.emptyPlan();

  await user.write("bin/kubectl", "#!/bin/sh\necho v1.21.2\n", 0o755);
  await user.write("bin/helm", "#!/bin/sh\necho v3.2.4\n", 0o755);
  await writeFiles(join(dir, "shop"), { "templates/b.yaml": '{{ fail "broken" }}' });
  const refusal = await user.terraform.failedPlan();
  t.expect(refusal).toMatch(/broken.*tools\/helm, which comes with the provider \(\S+\/bin\/helm is 3.2, which is not/);
  await rm(join(dir, "shop/templates/b.yaml"));
  await expectRepairAndDestroy(t, user);
});

test.for(PROGRAMS)("%s installs from a registry, and only with a good signature", async (program, t) => {
  const user = await createUser(t, program);
  const { terraform, server } = user;
  await user.setSource(`${server.host}/acme/k8s`);

  server.replaced[SUMS] = `${await readFile(join(built, SUMS))}${"0".repeat(64)}  ${PREFIX}_plan9_amd64.zip\n`;
  const refused = await terraform.start(["init"]);
  t.expect(refused.exitCode).toBe(1);
  t.expect(flatten(refused.all)).toMatch(/error checking signature|invalid signature/);

  delete server.replaced[SUMS];
  t.expect(flatten((await terraform.init()).all)).toContain(`signed, key ID ${published.key.id}`);
  await terraform.apply();
  await expectRepairAndDestroy(t, user);
});

test.for(PROGRAMS)("%s moves state from the local address to one in a network mirror", async (program, t) => {
  const user = await createUser(t, program);
  const { terraform, workspace, server } = user;
  await workspace.terraform.apply();
  const before = await terraform.attributes();

  const configuration = await documented("From a network mirror", "text");
  // Without `direct`, Terraform has nowhere else to look.
  const mirrorOnly = configuration.replace(/ *direct \{[^}]*\}\n/, "");
  await user.write(".terraformrc", mirrorOnly.replace("mirror.example.com", `${server.host}/mirror`));
  await user.setSource("acme/k8s");
  let output = "";
  for (const command of (await documented("Moving state to a published address", "sh")).trim().split("\n")) {
    const result = await terraform.start(command.split(/ +/).slice(1), { stdin: "pipe", input: "yes\n" });
    t.expect(result.exitCode, result.all).toBe(0);
    output += result.all;
  }
  t.expect(output).toMatch(/Installed acme\/k8s v\S+ \(verified checksum\)[\s\S]*No changes/);
  t.expect((await terraform.state()).resources[0].provider).toMatch(/"registry\.\w+\.\w+\/acme\/k8s"/);
  t.expect(await terraform.attributes()).toEqual(before);
  t.expect(await readFile(join(workspace.dir, ".terraform.lock.hcl"), "utf8")).not.toContain(LOCAL);
  await expectRepairAndDestroy(t, user);
});
