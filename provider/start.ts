// What the launcher runs. It is compiled for very old Nodes too, so that they get as far as the message below.
import { join } from "node:path";
import { runWithCodeCache } from "./system/code-cache.ts";
import { complaintAboutNode } from "./system/node-version.ts";

/** Of provider.cjs. scripts/build.ts defines it. */
declare const BUNDLE_HASH: string;

/** Undoes what provider/cli/launcher.sh has changed. */
function restoreEnvironment(): void {
  const saved = process.env.TF_K8S_SAVED_CA_CERTS;
  delete process.env.TF_K8S_SAVED_CA_CERTS;
  if (saved) process.env.NODE_EXTRA_CA_CERTS = saved;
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
