import { complaintAboutNode } from "./system/node-version.ts";

const complaint = complaintAboutNode();
if (complaint) {
  console.error(complaint);
  process.exitCode = 1;
} else if (process.env.TF_PLUGIN_MAGIC_COOKIE) {
  void import("./serve.ts");
} else {
  void import("./cli/run.ts").then(({ runCommandLine }) => runCommandLine(process.argv.slice(2)));
}
