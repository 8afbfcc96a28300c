import { diffArrays } from "diff";

/** Aligning takes time in proportion to the edits times the length. Past this many, the rest counts as replaced. */
const MOST_EDITS = 400;

/** The items from `before` to `beforeEnd` give way to those from `after` to `afterEnd`. Ends are exclusive. */
export interface Hunk {
  before: number;
  beforeEnd: number;
  after: number;
  afterEnd: number;
}

/** Where two sequences differ, in order. */
export function hunksOf(before: readonly string[], after: readonly string[]): Hunk[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [beforeEnd, afterEnd] = [before.length - tail, after.length - tail];
  const runs = diffArrays(before.slice(head, beforeEnd), after.slice(head, afterEnd), { maxEditLength: MOST_EDITS });
  if (runs === undefined) return [{ before: head, beforeEnd, after: head, afterEnd }];

  const hunks: Hunk[] = [];
  let open: Hunk | undefined;
  let [from, to] = [head, head];
  for (const { added, removed, count } of runs) {
    if (!added && !removed) open = undefined;
    else if (!open) {
      open = { before: from, beforeEnd: from, after: to, afterEnd: to };
      hunks.push(open);
    }
    if (!added) from += count;
    if (!removed) to += count;
    if (open) [open.beforeEnd, open.afterEnd] = [from, to];
  }
  return hunks;
}
