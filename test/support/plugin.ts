import { readFile } from "node:fs/promises";
import { join } from "node:path";

const API_VERSION = "client.authentication.k8s.io/v1beta1";

/** Writes plugin.sh, whose shell lines set `token`. Returns a function that counts its runs since the last call. */
export async function writePlugin({ write, dir }, lines) {
  const credential = `{"apiVersion":"${API_VERSION}","kind":"ExecCredential","status":{"token":"%s"}}`;
  await write("plugin.sh", `#!/bin/sh\necho >> ${dir}/runs\n${lines}\nprintf '${credential}' "$token"\n`, 0o755);
  return async () => {
    const { length } = await readFile(join(dir, "runs"));
    await write("runs", "");
    return length;
  };
}

/** As `writePlugin`, and makes it the user of the workspace's kubeconfig. */
export async function usePlugin(workspace, lines) {
  const config = JSON.parse(await readFile(workspace.kubeconfig, "utf8"));
  config.users[0].user = { exec: { apiVersion: API_VERSION, command: "./plugin.sh" } };
  await workspace.write("kubeconfig", JSON.stringify(config));
  return writePlugin(workspace, lines);
}
