import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import type { Readable } from "node:stream";
import { killGroup, superviseGroup } from "./janitor.ts";
import { debug } from "./log.ts";

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

export interface ProgramOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string | undefined>;
  /** Standard input, as an open file, so that the program may also open /dev/stdin. */
  inputFile?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Called with each piece of standard output as it arrives. */
  onOutput?: (chunk: Buffer) => void;
  onErrorOutput?: (chunk: Buffer) => void;
  /** What the debug log shows. Default: the program's name alone, because a user's arguments may hold secrets. */
  logAs?: string;
}

export interface ProgramResult {
  ending: "exited" | "not started" | "timed out" | "cancelled" | "killed";
  exitCode: number | undefined;
  stdout: string;
  /** For a program that did not start, the system's error code. */
  stderr: string;
}

/** Runs a program without a shell, in a process group of its own that cannot outlive this process. Never rejects. */
export async function runProgram(file: string, args: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
  const { cwd, env, inputFile = "ignore", signal, logAs = basename(file) } = options;
  if (signal?.aborted) return { ending: "cancelled", exitCode: undefined, stdout: "", stderr: "" };
  const startedAt = Date.now();
  let result: ProgramResult;
  try {
    const child = spawn(file, args, {
      cwd,
      env: { ...process.env, ...env },
      stdio: [inputFile, "pipe", "pipe"],
      detached: true,
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    result = await follow(child, child.pid, options);
  } catch (error) {
    result = { ending: "not started", exitCode: undefined, stdout: "", stderr: String(Object(error).code) };
  }
  debug(`${logAs} (${describeEnding(result)}, ${Date.now() - startedAt} ms)`);
  return result;
}

async function follow(child: ChildProcess, group: number, options: ProgramOptions): Promise<ProgramResult> {
  const { timeoutMs, signal, onOutput, onErrorOutput } = options;
  const endWatch = superviseGroup(group);
  let ending: ProgramResult["ending"] | undefined;
  const stop = (reason: ProgramResult["ending"]): void => {
    ending ??= reason;
    killGroup(group);
  };
  const cancel = (): void => stop("cancelled");
  const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs, "timed out");
  signal?.addEventListener("abort", cancel);

  function collect(stream: Readable | null, onChunk?: (chunk: Buffer) => void): () => string {
    const chunks: Buffer[] = [];
    let bytes = 0;
    stream?.on("data", (chunk: Buffer) => {
      onChunk?.(chunk);
      bytes += chunk.length;
      if (bytes > MAX_OUTPUT_BYTES) stop("killed");
      else chunks.push(chunk);
    });
    return () => String(Buffer.concat(chunks));
  }
  const [stdout, stderr] = [collect(child.stdout, onOutput), collect(child.stderr, onErrorOutput)];

  const [code] = await once(child, "close");
  clearTimeout(timer);
  signal?.removeEventListener("abort", cancel);
  endWatch();
  ending ??= code === null ? "killed" : "exited";
  return { ending, exitCode: code ?? undefined, stdout: stdout(), stderr: stderr() };
}

export function succeeded(result: ProgramResult): boolean {
  return result.ending === "exited" && result.exitCode === 0;
}

export function describeEnding({ ending, exitCode }: ProgramResult): string {
  return ending === "exited" ? `exit code ${exitCode}` : ending;
}
