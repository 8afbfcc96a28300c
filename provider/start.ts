// What the launcher runs. It is compiled for very old Nodes too, so that they get as far as the message below.
import { join } from "node:path";
import { complaintAboutNode } from "./system/node-version.ts";

const complaint = complaintAboutNode();
if (complaint) {
  // Terraform shows the first line of standard output, and only logs standard error.
  console.log(complaint);
  process.exitCode = 1;
} else {
  require(join(__dirname, "provider.cjs"));
}
