import { setFlagsFromString } from "node:v8";
import { version } from "../package.json";
import { catalogue } from "../schema/index.ts";
import { createCalls } from "./plugin/calls.ts";
import { serve } from "./plugin/server.ts";
import { createProvider } from "./resources/provider.ts";
import { scratchPath } from "./system/janitor.ts";

function fail(message: string): never {
  // Terraform shows the first line of standard output, and only logs standard error.
  (process.env.TF_PLUGIN_MAGIC_COOKIE ? process.stdout : process.stderr).write(`${message}\n`);
  process.exit(1);
}

const { TF_PLUGIN_MAGIC_COOKIE, PLUGIN_CLIENT_CERT } = process.env;
if (!TF_PLUGIN_MAGIC_COOKIE) {
  fail(
    `This is terraform-provider-k8s ${version}, a plugin that Terraform or OpenTofu starts. It is not run by hand.\n` +
      "Name it in required_providers and run `terraform init`.",
  );
}
if (!PLUGIN_CLIENT_CERT) fail("terraform-provider-k8s needs mutual TLS. Unset TF_DISABLE_PLUGIN_TLS.");

// By default the heap grows to four times what is in use, which a large content makes a gigabyte.
setFlagsFromString("--heap-growing-percent=10");

serve(createCalls(catalogue, createProvider()), scratchPath("plugin.sock"), PLUGIN_CLIENT_CERT).catch((error: Error) =>
  fail(`terraform-provider-k8s cannot start: ${error.message}`),
);
