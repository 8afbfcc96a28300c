import type { Span } from "./spans.ts";

const PREFIX_LENGTH = 4;
const BASE = 1_000_003;

/** Needles of one length, by their hash. `power` is BASE to that length. */
interface Bucket {
  power: number;
  byHash: Map<number, string[]>;
}

/** Finds many strings in one pass over a text, by Rabin and Karp's rolling hash. */
export class Needles {
  /** By the hash of a needle's first characters, and then by its length. */
  private readonly buckets = new Map<number, Map<number, Bucket>>();
  private readonly prefixPowers = new Map<number, number>();
  private shortest = Number.POSITIVE_INFINITY;

  constructor(needles: Iterable<string>) {
    for (const needle of new Set(needles)) if (needle !== "") this.add(needle);
  }

  mayBeIn(text: string): boolean {
    return text.length >= this.shortest;
  }

  /** Every occurrence, overlapping ones too. */
  spansIn(text: string): Span[] {
    if (!this.mayBeIn(text)) return [];
    const hashes = new Int32Array(text.length + 1);
    for (let i = 0; i < text.length; i++) hashes[i + 1] = extend(hashes[i] as number, text.charCodeAt(i));
    const hashAt = (start: number, length: number, power: number): number =>
      ((hashes[start + length] as number) - Math.imul(hashes[start] as number, power)) | 0;

    const spans: Span[] = [];
    for (const [prefixLength, prefixPower] of this.prefixPowers) {
      let reach = 0;
      for (let start = 0; start + prefixLength <= text.length; start++) {
        const buckets = this.buckets.get(hashAt(start, prefixLength, prefixPower));
        if (buckets === undefined) continue;
        for (const [length, { power, byHash }] of buckets) {
          const needles = start + length <= text.length && byHash.get(hashAt(start, length, power));
          // Inside a match the hash is trusted, or a repetitive text would be compared over and over.
          if (!needles || (start >= reach && !needles.some((needle) => text.startsWith(needle, start)))) continue;
          spans.push([start, start + length]);
          reach = Math.max(reach, start + length);
        }
      }
    }
    return spans;
  }

  private add(needle: string): void {
    const [prefix, whole] = [hashOf(needle.slice(0, PREFIX_LENGTH)), hashOf(needle)];
    const byLength = this.buckets.get(prefix.hash) ?? new Map<number, Bucket>();
    const bucket = byLength.get(needle.length) ?? { power: whole.power, byHash: new Map<number, string[]>() };
    bucket.byHash.set(whole.hash, [...(bucket.byHash.get(whole.hash) ?? []), needle]);
    this.buckets.set(prefix.hash, byLength.set(needle.length, bucket));
    this.prefixPowers.set(Math.min(needle.length, PREFIX_LENGTH), prefix.power);
    this.shortest = Math.min(this.shortest, needle.length);
  }
}

function extend(hash: number, code: number): number {
  return (Math.imul(hash, BASE) + code) | 0;
}

function hashOf(text: string): { hash: number; power: number } {
  let [hash, power] = [0, 1];
  for (let i = 0; i < text.length; i++) {
    hash = extend(hash, text.charCodeAt(i));
    power = Math.imul(power, BASE);
  }
  return { hash, power };
}
