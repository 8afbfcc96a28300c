import { Problem } from "../../diagnostics.ts";

export const LIMITS = {
  contentBytes: 64 * 1024 * 1024,
  objects: 20_000,
  depth: 200,
  pathCharacters: 10_000,
  /** Values that aliases may add to what the text spells out. */
  aliasedValues: 500_000,
} as const;

export function checkContentSize(bytes: number): void {
  if (bytes > LIMITS.contentBytes) {
    throw new Problem("The content is too large", "The limit is 64 MB. Split it over several resources.");
  }
}

export function checkObjectCount(count: number): void {
  if (count > LIMITS.objects) {
    throw new Problem("The content has too many objects", "The limit is 20,000. Split it over several resources.");
  }
}
