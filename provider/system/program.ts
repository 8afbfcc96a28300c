import { basename } from "node:path";
import type { Readable } from "node:stream";
import { execa, type Options } from "execa";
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
  const { signal, logAs = basename(file) } = options;
  if (signal?.aborted) return { ending: "cancelled", exitCode: undefined, stdout: "", stderr: "" };
  const startedAt = Date.now();
  const result = await supervise(file, args, options).catch(notStarted);
  debug(`${logAs} (${describeEnding(result)}, ${Date.now() - startedAt} ms)`);
  return result;
}

async function supervise(file: string, args: string[], options: ProgramOptions): Promise<ProgramResult> {
  const { cwd, env, inputFile = "ignore", timeoutMs, signal, onOutput, onErrorOutput } = options;
  const child = execa(file, args, {
    cwd,
    env,
    // execa's types know only the first ten file descriptors.
    stdin: inputFile as Options["stdin"],
    detached: true,
    reject: false,
    // execa would copy a failure's output into a message, line by line, and V8 dies of that at 100 million lines.
    buffer: false,
  });
  const group = child.pid;
  if (group === undefined) return notStarted(await child);

  // execa's own timeout and cancellation end only the child, and then wait for a grandchild that holds its output.
  let ending: ProgramResult["ending"] | undefined;
  const stop = (reason: ProgramResult["ending"]): void => {
    ending ??= reason;
    killGroup(group);
  };
  const cancel = (): void => stop("cancelled");
  const endWatch = superviseGroup(group);
  const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs, "timed out");
  signal?.addEventListener("abort", cancel);
  const stdout = collect(child.stdout, onOutput, () => stop("killed"));
  const stderr = collect(child.stderr, onErrorOutput, () => stop("killed"));

  const { exitCode } = await child;
  clearTimeout(timer);
  signal?.removeEventListener("abort", cancel);
  endWatch();
  ending ??= exitCode === undefined ? "killed" : "exited";
  return { ending, exitCode, stdout: stdout(), stderr: stderr() };
}

function collect(stream: Readable, onChunk: ProgramOptions["onOutput"], onTooMuch: () => void): () => string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream.on("data", (chunk: Buffer) => {
    onChunk?.(chunk);
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_BYTES) onTooMuch();
    else chunks.push(chunk);
  });
  return () => String(Buffer.concat(chunks));
}

function notStarted({ code = "EINVAL" }: { code?: string; failed?: boolean }): ProgramResult {
  return { ending: "not started", exitCode: undefined, stdout: "", stderr: code };
}

export function succeeded(result: ProgramResult): boolean {
  return result.ending === "exited" && result.exitCode === 0;
}

export function describeEnding({ ending, exitCode }: ProgramResult): string {
  return ending === "exited" ? `exit code ${exitCode}` : ending;
}
