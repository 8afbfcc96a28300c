import { mkdtemp, rm } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";

/** What a script needs in order to leave nothing behind. */
export interface Script {
  /** Aborted by Ctrl-C, SIGTERM, a closed terminal or a closed pipe. */
  signal: AbortSignal;
  /** Runs `step` when the script ends, however it ends. The last one deferred runs first. */
  defer(step: () => Promise<unknown>): void;
}

/** Runs a script's body and then its deferred steps. A failure prints its message and sets the exit code. */
export async function runScript(body: (script: Script) => Promise<void>): Promise<void> {
  const stopping = new AbortController();
  const deferred: (() => Promise<unknown>)[] = [];
  const failures: string[] = [];
  const stopOn = (signal: NodeJS.Signals) => (): void => {
    process.exitCode = 128 + constants.signals[signal];
    stopping.abort();
  };
  const fail = (error: Error): void => void failures.push(error.message);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, stopOn(signal));
  for (const stream of [process.stdout, process.stderr]) stream.on("error", stopOn("SIGPIPE"));
  await body({ signal: stopping.signal, defer: (step) => void deferred.unshift(step) }).catch(fail);
  for (const step of deferred) await step().catch(fail);
  if (failures.length === 0) return;
  // Judged last: Ctrl-C reaches the children too, and the end of one can be heard before the signal itself.
  console.error(stopping.signal.aborted ? "Interrupted." : failures.join("\n"));
  process.exitCode ||= 1;
}

/** A new temporary folder, which is removed when the script ends. */
export async function scratchFolder(prefix: string, defer: Script["defer"]): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), prefix));
  defer(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}
