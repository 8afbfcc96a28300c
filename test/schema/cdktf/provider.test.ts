import { TerraformStack, Testing } from "cdktf";
import { expect, test } from "vitest";
import { version } from "../../../package.json";
import { K8sProvider } from "../../../schema/cdktf/index.ts";

test("the provider block names this version, and keeps the case of a credential plugin's variables", () => {
  const stack = new TerraformStack(Testing.app(), "test");
  const env = { AWS_PROFILE: "prod", camelCase: "yes" };
  new K8sProvider(stack, "k8s", { tlsServerName: "api", exec: { command: "aws", env } });
  const { terraform, provider } = JSON.parse(Testing.synth(stack));
  expect(terraform.required_providers).toEqual({ k8s: { source: "terraform.local/local/k8s", version } });
  expect(provider.k8s).toEqual([{ tls_server_name: "api", exec: { command: "aws", env } }]);
});

test("clusters keep their names", () => {
  const stack = new TerraformStack(Testing.app(), "test");
  const exec = { command: "aws", env: { AWS_PROFILE: "prod" } };
  new K8sProvider(stack, "k8s", { clusters: { "euWest-1": { configPath: "a", exec } } });
  expect(JSON.parse(Testing.synth(stack)).provider.k8s).toEqual([
    { clusters: { "euWest-1": { config_path: "a", exec } } },
  ]);
  expect(Testing.synthHcl(stack)).toMatch(/clusters = \{\s+euWest-1 = \{\s+config_path = "a"/);
});
