import { Problem } from "../../diagnostics.ts";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;
const DEFAULT_MS = 600_000;
/** Node's timers fire at once when given more. */
const LONGEST_MS = 2 ** 31 - 1;

/** Milliseconds in a duration such as "90s" or "1h30m". Null is the default of 10 minutes. */
export function parseDuration(text: string | null | undefined, argument: string): number {
  if (text === null || text === undefined) return DEFAULT_MS;
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(PART)) total += Number(amount) * (UNIT_MS[unit] ?? 0);
  if (total === 0 || text.replace(PART, "") !== "") {
    throw new Problem(`Invalid duration in ${argument}`, `Expected one such as "90s", "5m" or "1h30m", not "${text}".`);
  }
  return Math.min(Math.ceil(total), LONGEST_MS);
}
