import { join } from "node:path";
import { expect, test } from "vitest";
import { pluginPolicy } from "../../../provider/kubectl/kuberc.ts";
import { createFolder } from "../../support/folder.ts";

const HEAD = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n";
const ALIASES = "aliases: [{name: g, command: get}]\n";
const POLICY = "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist:\n- name: aws\n";

async function policyOf(text, env = {}) {
  const dir = await createFolder(text === undefined ? {} : { kuberc: text });
  return pluginPolicy({ KUBERC: join(dir, "kuberc"), ...env });
}

test("the policy stays and the rest goes, however the file was saved", async () => {
  const clean = await policyOf(HEAD + POLICY);
  expect(clean).toContain('"credentialPluginAllowlist":[{"name":"aws"}],"credentialPluginPolicy":"Allowlist"');
  expect(await policyOf(`\uFEFF---\n${HEAD}${ALIASES}${POLICY}`.replaceAll("\n", "\r\n"))).toBe(clean);
});

test.each([
  ["no file", undefined, {}],
  ["no policy", HEAD + ALIASES, {}],
  ["a policy in a comment", `${HEAD}# credentialPluginPolicy: DenyAll\n`, {}],
  ["a broken file without one", "{", {}],
  ["KUBERC=off", HEAD + POLICY, { KUBERC: "off" }],
  ["KUBECTL_KUBERC=false", HEAD + POLICY, { KUBECTL_KUBERC: "false" }],
])("%s gives none", async (_name, text, env) => {
  expect(await policyOf(text, env)).toBeUndefined();
});

test("a policy that cannot be read is an error, never a permission", async () => {
  await expect(policyOf(`${HEAD}${POLICY}: [`)).rejects.toThrow("Cannot read the credential plugin policy");
});
