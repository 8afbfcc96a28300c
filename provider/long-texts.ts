import { createHash } from "node:crypto";

export const LONG_TEXT = 16_384;

/**
 * One copy of each long text of a configuration or a state. Terraform sends a content up to three times in a call and
 * again in the next, and a document's values recur in its earlier version and in the server's answers.
 */
const byDigest = new Map<string, string>();

/** The text, or an equal one from earlier. A long one is kept for the life of the process. */
export function keepText(source: Buffer | string): string {
  const digest = digestOf(source);
  if (digest === undefined) return String(source);
  const text = byDigest.get(digest) ?? String(source);
  byDigest.set(digest, text);
  return text;
}

/** Replaces, in place, the long texts of a parsed value with equal ones that are kept already. */
export function reuseTexts(value: unknown): void {
  if (typeof value !== "object" || value === null) return;
  for (const [key, member] of Object.entries(value)) {
    const digest = typeof member === "string" && digestOf(member);
    if (digest) Reflect.set(value, key, byDigest.get(digest) ?? member);
    else reuseTexts(member);
  }
}

/** Undefined for a short text, and for one with half a surrogate pair, which has the UTF-8 of another. */
function digestOf(source: Buffer | string): string | undefined {
  if (source.length < LONG_TEXT || (typeof source === "string" && /\p{Surrogate}/u.test(source))) return undefined;
  return createHash("sha256").update(source).digest("base64");
}
