import { basename } from "node:path";
import { execa } from "execa";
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
  const { cwd, env, inputFile, timeoutMs, signal, onOutput, onErrorOutput, logAs = basename(file) } = options;
  let ending: ProgramResult["ending"] | undefined;
  if (signal?.aborted) return { ending: "cancelled", exitCode: undefined, stdout: "", stderr: "" };

  const startedAt = performance.now();
  const child = execa(file, args, {
    cwd,
    env,
    // execa's types list only the descriptors below 10.
    stdin: (inputFile as 3 | undefined) ?? "ignore",
    detached: true,
    reject: false,
    stripFinalNewline: false,
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  const { pid } = child;
  const endWatch = pid === undefined ? undefined : superviseGroup(pid);
  const stop = (reason: ProgramResult["ending"]): void => {
    ending ??= reason;
    if (pid !== undefined) killGroup(pid);
  };
  const cancel = (): void => stop("cancelled");
  const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs, "timed out");
  signal?.addEventListener("abort", cancel);
  if (onOutput) child.stdout?.on("data", onOutput);
  if (onErrorOutput) child.stderr?.on("data", onErrorOutput);

  const result = await child;
  clearTimeout(timer);
  signal?.removeEventListener("abort", cancel);
  endWatch?.();
  ending ??= pid === undefined ? "not started" : result.exitCode === undefined ? "killed" : "exited";
  const { exitCode, stdout = "", stderr = "" } = result;
  const outcome: ProgramResult = { ending, exitCode, stdout, stderr: pid === undefined ? String(result.code) : stderr };
  debug(`${logAs} (${describeEnding(outcome)}, ${Math.round(performance.now() - startedAt)} ms)`);
  return outcome;
}

export function succeeded(result: ProgramResult): boolean {
  return result.ending === "exited" && result.exitCode === 0;
}

export function describeEnding({ ending, exitCode }: ProgramResult): string {
  return ending === "exited" ? `exit code ${exitCode}` : ending;
}
