import type { Json } from "../object/json.ts";
import type { Span } from "./spans.ts";

/** A text, and the stretches of it that are masked. */
interface Masked {
  text: string;
  spans: readonly Span[];
}

export function revisionsIn(shown: Json | undefined): number[] {
  if (typeof shown !== "string") return [];
  return Array.from(shown.matchAll(/\(sensitive, revision (\d+)\)/g), ([, revision]) => Number(revision));
}

/**
 * The revision of each mask in a text, given the text as it was and the revisions that it showed. Each mask counts for
 * itself, so that one new password in a file changes one line.
 */
export function revisionsOf(now: Masked, earlier: Masked | "same" | undefined, shown: readonly number[]): number[] {
  const latest = shown.reduce((a, b) => Math.max(a, b), 0);
  if (earlier === "same") return now.spans.length === shown.length ? [...shown] : now.spans.map(() => latest || 1);
  if (earlier?.spans.length !== shown.length) return now.spans.map(() => latest + 1);
  if (now.spans.length === shown.length) {
    const old = earlier.spans.map((span) => earlier.text.slice(...span));
    return now.spans.map((span, index) => (now.text.slice(...span) === old[index] && shown[index]) || latest + 1);
  }
  const known = new Map(labelledPartsOf(earlier).map((part, index) => [part, shown[index]]));
  return labelledPartsOf(now).map((part) => known.get(part) ?? latest + 1);
}

/** Each masked stretch with what precedes it on its line. */
function labelledPartsOf({ text, spans }: Masked): string[] {
  return spans.map(([start, end], index) => {
    const lead = text.slice(spans[index - 1]?.[1] ?? 0, start);
    return lead.slice(lead.lastIndexOf("\n") + 1) + text.slice(start, end);
  });
}
