// What the launcher runs. It is compiled for very old Nodes too, so that they get as far as the message below.
import { join } from "node:path";
import { runWithCodeCache } from "./system/code-cache.ts";
import { complaintAboutNode } from "./system/node-version.ts";

/** Of provider.cjs. scripts/build.ts defines it. */
declare const BUNDLE_HASH: string;

if (process.env.TF_K8S_HIDDEN_CA_CERTS) {
  process.env.NODE_EXTRA_CA_CERTS = process.env.TF_K8S_HIDDEN_CA_CERTS;
  delete process.env.TF_K8S_HIDDEN_CA_CERTS;
}

const complaint = complaintAboutNode();
if (complaint) {
  // Terraform shows the first line of standard output, and only logs standard error.
  console.log(complaint);
  process.exitCode = 1;
} else {
  runWithCodeCache(join(__dirname, "provider.cjs"), BUNDLE_HASH);
}
