export type Span = [start: number, end: number];

/** A mask of any kind: in `manifests`, with its revision or its drift, or in a message. */
export const MASKS = /\(sensitive(?:, revision \d+|, changed outside Terraform)?\)/g;

/** `pattern` is global, and matches no empty text. `matchAll` would copy it for each word of a content. */
export function spansOf(text: string, pattern: RegExp): Span[] {
  const spans: Span[] = [];
  for (let found = pattern.exec(text); found; found = pattern.exec(text)) spans.push([found.index, pattern.lastIndex]);
  return spans;
}

export function replaceSpans(text: string, spans: readonly Span[], maskAt: (index: number) => string): string {
  const parts = spans.map(([start], index) => text.slice(spans[index - 1]?.[1] ?? 0, start) + maskAt(index));
  return parts.join("") + text.slice(spans.at(-1)?.[1] ?? 0);
}

/** Spaces in place of a text, so that what is around it keeps its position. */
export function blank(text: string): string {
  return " ".repeat(text.length);
}

/** The same stretches, in order and apart. */
export function joinOverlaps(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}
