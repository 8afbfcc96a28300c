import { open, rm, writeFile } from "node:fs/promises";
import { Problem } from "../diagnostics.ts";
import { scratchPath } from "../system/janitor.ts";
import { describeEnding, runProgram, succeeded } from "../system/program.ts";

export interface PostRenderer {
  program: string;
  args: string[];
}

const TIMEOUT_MS = 10 * 60 * 1000;
const LONGEST_CAUSE = 4000;
/** Terraform's handshake is for this process. A child that saw it might take itself for a plugin. */
const WITHOUT_HANDSHAKE = { TF_PLUGIN_MAGIC_COOKIE: undefined, PLUGIN_CLIENT_CERT: undefined };

/** What the program makes of a manifest. Helm 4 would take only a plugin, so Helm does not run it. */
export async function postRender(
  { program, args }: PostRenderer,
  manifest: string,
  signal: AbortSignal,
): Promise<string> {
  // Node's pipes are sockets, which cannot be opened as /dev/stdin. A file can.
  const path = scratchPath("manifest.yaml");
  await writeFile(path, manifest, { mode: 0o600 });
  const input = await open(path);
  const options = { env: WITHOUT_HANDSHAKE, inputFile: input.fd, timeoutMs: TIMEOUT_MS, signal };
  const result = await runProgram(program, args, options);
  await Promise.all([input.close(), rm(path)]);

  const summary = `postrender: ${program} failed (${describeEnding(result)})`;
  if (result.ending === "not started") {
    const why = result.stderr === "ENOENT" ? "was not found" : `cannot be run (${result.stderr})`;
    throw new Problem(summary, `It ${why}. binary_path is one program, and no shell splits it into words.`);
  }
  if (!succeeded(result)) {
    throw new Problem(summary, result.stderr.trim().slice(-LONGEST_CAUSE) || "It wrote nothing to standard error.");
  }
  // A pipeline that breaks in the middle does this, and an upgrade would delete every object.
  if (manifest !== "" && result.stdout.trim() === "") {
    throw new Problem(`postrender: ${program} printed nothing`, "It must print the manifests that are to be applied.");
  }
  return result.stdout;
}
