import { Problem } from "../diagnostics.ts";
import { describeEnding, type ProgramResult, succeeded } from "../system/program.ts";

/** The limit for each program that rendering starts. */
export const TIMEOUT_MS = 10 * 60 * 1000;

/** Tools put the cause first or last, so a long standard error keeps both ends. */
const SHOWN_AT_EACH_END = 4000;

const START_FAILURES: Record<string, string> = {
  ENOENT: "It was not found.",
  EACCES: "It is not executable.",
};

/** What a program printed, or a Problem that shows its standard error. Arguments may hold secrets, and are not shown. */
export function outputOf(result: ProgramResult, step: string, adviceIfNotStarted: string): string {
  if (succeeded(result)) return result.stdout;
  const summary = `${step} failed (${describeEnding(result)})`;
  if (result.ending === "not started") {
    const cause = START_FAILURES[result.stderr] ?? `The system answered ${result.stderr}.`;
    throw new Problem(summary, `${cause} ${adviceIfNotStarted}`);
  }
  throw new Problem(summary, shorten(result.stderr.trim()) || "It wrote nothing to standard error.");
}

function shorten(text: string): string {
  if (text.length <= 2 * SHOWN_AT_EACH_END) return text;
  return `${text.slice(0, SHOWN_AT_EACH_END)}\n[...]\n${text.slice(-SHOWN_AT_EACH_END)}`;
}
