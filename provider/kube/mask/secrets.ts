import { at, isObject, type Json, objectAt, withUnicodeEscapes } from "../object/json.ts";

export type Span = [start: number, end: number];

/** Values such as "1" occur everywhere by chance, and masking them there would give them away. */
const SHORTEST_RECURRING = 4;
/** Below this length, a Secret's value recurs only as a whole word. */
const SHORTEST_INSIDE_WORDS = 6;
/** Shorter lines of a value, such as a closing brace, give nothing away. */
const SHORTEST_LINE = 8;
const PREFIX_LENGTH = 4;
/** A password if "@" follows. It matches without one too, so that no stretch of text is searched twice. */
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]{0,256}:)(?!\d+[/?#])(?:[^\s/"'<>]+(?=@)|[^\s"'<>@]+)/g;

/** Passwords in URLs, and the words that `publicText` shows, can each be found or left alone. */
interface Scope {
  urlPasswords?: boolean;
  publicWords?: boolean;
}

/** Finds secret strings in text: plain, in base64, or escaped as JSON and Go quote them. */
export class SecretFinder {
  private readonly byPrefix = new Map<string, Map<string, { wholeWord: boolean }>>();
  private readonly prefixes: RegExp | undefined;
  private readonly publicWords: ReadonlySet<string>;

  /**
   * `exact` values are found wherever they occur, however short. Another value that occurs in `publicText` is found only
   * in its encodings: hiding a word that everyone can read would only say that it is a secret.
   */
  constructor(
    values: Iterable<string>,
    private readonly exact: readonly string[] = [],
    publicText = "",
  ) {
    for (const value of values) {
      if (value.trim().length >= SHORTEST_RECURRING) this.add(value, value.trim().length < SHORTEST_INSIDE_WORDS);
    }
    for (const value of exact) this.add(value, false);
    const alternatives = [...this.byPrefix.keys()].map((prefix) => prefix.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.prefixes = alternatives.length > 0 ? new RegExp(`(?=${alternatives.join("|")})`, "g") : undefined;
    const words = this.occurrencesIn(publicText).map((span) => publicText.slice(...span).trim());
    this.publicWords = new Set(words.filter((word) => !exact.some((value) => value.trim() === word)));
  }

  /** The stretches to hide, in order and apart. */
  find(text: string, { urlPasswords = true, publicWords = false }: Scope = {}): Span[] {
    const spans = this.occurrencesIn(text).filter(
      (span) => publicWords || !this.publicWords.has(text.slice(...span).trim()),
    );
    return joinOverlaps(urlPasswords ? [...spans, ...urlPasswordsIn(text)] : spans);
  }

  holdsExact(text: string): boolean {
    return this.exact.some((value) => text.includes(value));
  }

  redact(text: string, scope?: Scope): string {
    return replaceSpans(text, this.find(text, scope), "(sensitive)");
  }

  private occurrencesIn(text: string): Span[] {
    const spans: Span[] = [];
    for (const { index } of this.prefixes ? text.matchAll(this.prefixes) : []) {
      for (let length = 1; length <= PREFIX_LENGTH; length++) {
        for (const [needle, { wholeWord }] of this.byPrefix.get(text.slice(index, index + length)) ?? []) {
          const end = index + needle.length;
          if (!text.startsWith(needle, index)) continue;
          if (!wholeWord || !/[a-z\d]/i.test(text.charAt(index - 1) + text.charAt(end))) spans.push([index, end]);
        }
      }
    }
    return spans;
  }

  private add(value: string, wholeWord: boolean): void {
    const quoted = JSON.stringify(value).slice(1, -1);
    const goQuoted = withUnicodeEscapes(quoted, /[<>&]/g);
    const urlEncoded = encodeURIComponent(Buffer.from(value).toString());
    for (const needle of [value, value.trim(), quoted, goQuoted, urlEncoded, ...base64Forms(value)]) {
      if (needle === "") continue;
      const prefix = needle.slice(0, PREFIX_LENGTH);
      this.byPrefix.set(prefix, (this.byPrefix.get(prefix) ?? new Map()).set(needle, { wholeWord }));
    }
  }
}

/** The end of a pod's log may hold only some lines of a value, and a message indents each. */
export function linesOf(values: readonly string[]): string[] {
  const lines = values.filter((value) => value.includes("\n")).flatMap((value) => value.split("\n"));
  return lines.filter((line) => line.trim().length >= SHORTEST_LINE);
}

export function replaceSpans(text: string, spans: readonly Span[], mask: string): string {
  const starts = [0, ...spans.map(([, end]) => end)];
  return starts.map((start, index) => text.slice(start, spans[index]?.[0])).join(mask);
}

/** Whether a map is a Secret, which may also lie inside another object. */
export function isSecret(value: Json): boolean {
  return at(value, "kind") === "Secret";
}

/** The values of a Secret, or of the Secrets inside an object. */
export function secretValuesOf(value: Json): string[] {
  if (typeof value !== "object" || value === null) return [];
  // A CRD is large, and holds none.
  if (at(value, "kind") === "CustomResourceDefinition") return [];
  if (!isObject(value) || !isSecret(value)) return Object.values(value).flatMap(secretValuesOf);
  const texts = (key: string): string[] =>
    Object.values(objectAt(value, key)).filter((text) => typeof text === "string");
  const stored = texts("data").flatMap((text) => {
    const decoded = Buffer.from(text, "base64").toString();
    return decoded.trim().length < SHORTEST_RECURRING ? [] : [text, decoded];
  });
  return [...texts("stringData"), ...stored];
}

function urlPasswordsIn(text: string): Span[] {
  if (!text.includes("://") || !text.includes("@")) return [];
  const spans = [...text.matchAll(URL_PASSWORD)].map(
    ({ index, 0: password }): Span => [index, index + password.length],
  );
  return spans.filter(([, end]) => text[end] === "@");
}

/** The value alone, and the part that stays the same at each of its three alignments within longer base64 text. */
function base64Forms(value: string): string[] {
  const bytes = Buffer.from(value);
  if (bytes.length < SHORTEST_INSIDE_WORDS || bytes.length > 1024) return [bytes.toString("base64")];
  const cores = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [bytes.toString("base64"), ...cores];
}

function joinOverlaps(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}
