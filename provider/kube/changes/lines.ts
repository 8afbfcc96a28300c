import { type Hunk, hunksOf } from "./hunks.ts";

const CONTEXT_LINES = 2;
const CONTEXT_WORDS = 4;
/** Past this length a line is shown in excerpts. */
export const LONG_LINE = 200;
const MASK = "(sensitive";

/** Each run of changed lines with a little context, under the number of its first line in the new text. */
export function changedLinesOf(before: string, after: string): { line: number; rows: string[] }[] {
  const [old, current] = [before.split("\n"), after.split("\n")];
  const context = (start: number, end: number): string[] =>
    current.slice(Math.max(0, start), Math.min(end, current.length - Number(current.at(-1) === ""))).map(contextRow);
  const blocks: { line: number; parts: string[][] }[] = [];
  const hunks = hunksOf(old, current);
  for (const [index, hunk] of hunks.entries()) {
    const [previous, next] = [hunks[index - 1], hunks[index + 1]];
    if (!previous || !areClose(previous, hunk)) {
      blocks.push({ line: hunk.after + 1, parts: [context(hunk.after - CONTEXT_LINES, hunk.after)] });
    }
    blocks
      .at(-1)
      ?.parts.push(
        changedRowsOf(old.slice(hunk.before, hunk.beforeEnd), current.slice(hunk.after, hunk.afterEnd)),
        context(hunk.afterEnd, next && areClose(hunk, next) ? next.after : hunk.afterEnd + CONTEXT_LINES),
      );
  }
  return blocks.map(({ line, parts }) => ({ line, rows: parts.flat() }));
}

/** The rows for lines that give way to others. */
export function changedRowsOf(removed: readonly string[], added: readonly string[]): string[] {
  const old = removed.map(concealerFor(added));
  if (old.length !== added.length || !added.some((line) => line.length > LONG_LINE)) {
    return [...old.map((line) => `- ${line}`), ...added.map((line) => `+ ${line}`)];
  }
  return added.flatMap((line, index) => excerptsOf(old[index] ?? "", line));
}

/** Hides the rest of an old line from where a new line has a mask, since the old may be from before that mask. */
export function concealerFor(added: readonly string[]): (old: string) => string {
  const leads = new Set(added.filter((line) => line.includes(MASK)).map((line) => line.slice(0, line.indexOf(MASK))));
  const lengths = [...new Set([...leads].map((lead) => lead.length))].sort((a, b) => b - a);
  return (old) => {
    const length = lengths.find((one) => one < old.length && leads.has(old.slice(0, one)));
    return length === undefined || old.startsWith(MASK, length) ? old : `${old.slice(0, length)}(sensitive)`;
  };
}

function areClose(first: Hunk, second: Hunk): boolean {
  return second.after - first.afterEnd <= 2 * CONTEXT_LINES;
}

function contextRow(line: string): string {
  return `  ${line.length > LONG_LINE ? `${line.slice(0, LONG_LINE)}…` : line}`;
}

/** A line of thousands of characters, such as a dashboard's JSON, is compared word by word. */
function excerptsOf(before: string, after: string): string[] {
  const [old, current] = [before.split(/(?<=[\s,])/), after.split(/(?<=[\s,])/)];
  const excerpt = (words: string[], start: number, end: number): string => {
    const [from, to] = [Math.max(0, start - CONTEXT_WORDS), end + CONTEXT_WORDS];
    return `${from > 0 ? "…" : ""}${words.slice(from, to).join("")}${to < words.length ? "…" : ""}`;
  };
  return hunksOf(old, current).flatMap((hunk) => [
    `- ${excerpt(old, hunk.before, hunk.beforeEnd)}`,
    `+ ${excerpt(current, hunk.after, hunk.afterEnd)}`,
  ]);
}
