import { open, rm, writeFile } from "node:fs/promises";
import type { KubeObject } from "../kube/object/identity.ts";
import { type Json, stringify } from "../kube/object/json.ts";
import { scratchPath } from "../system/janitor.ts";
import { runProgram } from "../system/program.ts";
import { readOutput } from "./output.ts";
import { outputOf, TIMEOUT_MS } from "./programs.ts";

/** Terraform's handshake is for this process. A child that saw it might take itself for a plugin. */
const WITHOUT_HANDSHAKE = { TF_PLUGIN_MAGIC_COOKIE: undefined, PLUGIN_CLIENT_CERT: undefined };

/** Runs a program in `cwd` with `values` as JSON on standard input, and reads the objects that it prints. */
export async function renderCommand(
  [program = "", ...args]: string[],
  values: Json,
  cwd: string,
  signal: AbortSignal,
): Promise<KubeObject[]> {
  // Node's pipes are sockets, which cannot be opened as /dev/stdin. A file can.
  const path = scratchPath("values.json");
  await writeFile(path, `${stringify(values ?? {})}\n`, { mode: 0o600 });
  const input = await open(path);
  try {
    const options = { cwd, env: WITHOUT_HANDSHAKE, inputFile: input.fd, timeoutMs: TIMEOUT_MS, signal };
    const output = outputOf(
      await runProgram(program, args, options),
      `The command ${program}`,
      "The first item of `command` is a program on PATH, or a path from the source. No shell splits it into words.",
    );
    return readOutput(output, `The output of ${program}`);
  } finally {
    await input.close();
    await rm(path);
  }
}
