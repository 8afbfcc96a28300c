// What the launcher runs. It is compiled for very old Nodes too, so that they get as far as the message below.
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { runWithCodeCache } from "./system/code-cache.ts";
import { complaintAboutNode } from "./system/node-version.ts";

/** Of provider.cjs. scripts/build.ts defines it. */
declare const BUNDLE_HASH: string;

/** The variables that provider/cli/launcher.sh changes. */
const SAVED_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];

function restoreEnvironment(): void {
  // Node reads SSL_CERT_FILE once, for its first TLS context.
  createSecureContext();
  for (const name of SAVED_VARIABLES) {
    const saved = process.env[`TF_K8S_SAVED_${name}`];
    delete process.env[`TF_K8S_SAVED_${name}`];
    if (saved) process.env[name] = saved;
    else if (saved === "") delete process.env[name];
  }
}

const complaint = complaintAboutNode();
if (complaint) {
  // Terraform shows the first line of standard output, and only logs standard error.
  console.log(complaint);
  process.exitCode = 1;
} else {
  restoreEnvironment();
  runWithCodeCache(join(__dirname, "provider.cjs"), BUNDLE_HASH);
}
