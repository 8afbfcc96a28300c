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
