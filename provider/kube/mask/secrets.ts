import { at, isObject, type Json, objectAt, withUnicodeEscapes } from "../object/json.ts";
import { withoutIdentities } from "./identities.ts";
import { namedValuesIn } from "./named-values.ts";
import { Needles } from "./needles.ts";
import { generatedValuesIn, privateKeysIn, urlPasswordsIn } from "./shapes.ts";
import { joinOverlaps, MASKS, replaceSpans, type Span, spansOf } from "./spans.ts";

/** Values such as "1" occur everywhere by chance, and masking them there would give them away. */
const SHORTEST_RECURRING = 4;
/** Below this length, a Secret's value recurs only as a whole word. */
const SHORTEST_INSIDE_WORDS = 6;
/** Shorter lines of a value, such as a closing brace, give nothing away. */
const SHORTEST_LINE = 8;
/** What indenting, folding, quoting and escaping add to a value or change in it, however often they are applied. */
const LAYOUT = /\\+(?:[nrt]|u00(?:3[ce]|2[67]))?|&(?:lt|gt|amp|quot|apos|#3[49]);|[\s"'<>]+|&/g;

/** What to find beside the values that a finder was given. */
interface Scope {
  /** Private keys, passwords in URLs, and values beside a telling name. */
  byContext: boolean;
  /** What looks generated. */
  byShape: boolean;
}

/** Finds secret strings in text: plain, in base64, or laid out and escaped as YAML, JSON and Go do. */
export class SecretFinder {
  private readonly anywhere: Needles;
  private readonly asWords: Needles;
  private readonly withoutLayout: Needles;
  private readonly publicWords: ReadonlySet<string>;
  private readonly publicNames: Needles;

  /**
   * `exact` values are found wherever they occur, however short, and so are their lines. Another value that occurs in
   * `publicText` is found only in its encodings: hiding a word that everyone can read would only say that it is a secret.
   */
  constructor(
    values: Iterable<string>,
    private readonly exact: readonly string[] = [],
    publicText = "",
    /** Names of objects, which are no secrets however they look. */
    names: Iterable<string> = [],
  ) {
    const trimmed = new Set(exact.map((value) => value.trim()));
    const lines = linesOf(exact, SHORTEST_RECURRING).map((line) => line.trim());
    const recurring = [...new Set([...values, ...lines])].filter((value) => value.trim().length >= SHORTEST_RECURRING);
    const isShort = (value: string): boolean => value.trim().length < SHORTEST_INSIDE_WORDS;
    const long = [...recurring.filter((value) => !isShort(value)), ...exact];
    this.anywhere = new Needles(long.flatMap(formsOf));
    this.asWords = new Needles(recurring.filter(isShort).flatMap(formsOf));
    this.withoutLayout = new Needles(
      long.flatMap((value) => {
        const bare = value.replace(LAYOUT, "");
        const shortest = trimmed.has(value.trim()) ? SHORTEST_RECURRING : SHORTEST_LINE;
        return bare !== value.trim() && bare.length >= shortest ? bare : [];
      }),
    );
    const words = this.occurrencesIn(publicText).map((span) => publicText.slice(...span).trim());
    this.publicWords = new Set(words.filter((word) => !trimmed.has(word)));
    this.publicNames = new Needles([...names].filter((name) => name.length >= SHORTEST_LINE));
  }

  /** The stretches to hide, in order and apart. */
  find(text: string, { byContext, byShape }: Scope): Span[] {
    const known = this.occurrencesIn(text).filter((span) => !this.isPublicWord(text, span));
    const told = byContext ? [...privateKeysIn(text), ...urlPasswordsIn(text), ...namedValuesIn(text)] : [];
    return withMasksIn(text, [...known, ...told, ...(byShape ? this.generatedIn(text) : [])]);
  }

  holdsExact(text: string): boolean {
    return this.exact.some((value) => text.includes(value));
  }

  /** Without the given values and the passwords of URLs. The rest is left for code to read. */
  redactKnown(text: string): string {
    return redacted(text, [...this.find(text, { byContext: false, byShape: false }), ...urlPasswordsIn(text)]);
  }

  /** A message for people, which is also without what a name or its shape gives away, although no document may hold it. */
  redact(text: string): string {
    const generated = this.generatedIn(withoutIdentities(text));
    return redacted(text, [...this.find(text, { byContext: true, byShape: false }), ...generated]);
  }

  private generatedIn(text: string): Span[] {
    const spans = generatedValuesIn(text);
    const names = spans.length > 0 ? joinOverlaps(this.publicNames.spansIn(text)) : [];
    return names.length === 0 ? spans : generatedValuesIn(replaceSpans(text, names, blankOf(names)));
  }

  private isPublicWord(text: string, span: Span): boolean {
    return this.publicWords.size > 0 && span[1] - span[0] < 512 && this.publicWords.has(text.slice(...span).trim());
  }

  private occurrencesIn(text: string): Span[] {
    const isWord = ([start, end]: Span): boolean => !/[a-z\d]/i.test(text.charAt(start - 1) + text.charAt(end));
    return [...this.anywhere.spansIn(text), ...this.asWords.spansIn(text).filter(isWord), ...this.laidOutIn(text)];
  }

  private laidOutIn(text: string): Span[] {
    const found = this.withoutLayout.mayBeIn(text) ? this.withoutLayout.spansIn(text.replace(LAYOUT, "")) : [];
    if (found.length === 0) return [];
    const layout = spansOf(text, LAYOUT);
    const kept = replaceSpans("k".repeat(text.length), layout, blankOf(layout));
    const origins = Array.from(kept.matchAll(/k/g), ({ index }) => index);
    return found.map(([start, end]) => [origins[start] ?? 0, (origins[end - 1] ?? 0) + 1]);
  }
}

/** The end of a pod's log may hold only some lines of a value, and a message indents each. */
export function linesOf(values: readonly string[], shortest = SHORTEST_LINE): string[] {
  const lines = values.filter((value) => value.includes("\n")).flatMap((value) => value.split("\n"));
  return lines.filter((line) => line.trim().length >= shortest);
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

function formsOf(value: string): string[] {
  const quoted = JSON.stringify(value).slice(1, -1);
  const goQuoted = withUnicodeEscapes(quoted, /[<>&]/g);
  const urlEncoded = encodeURIComponent(Buffer.from(value).toString());
  const goUrlEncoded = new URLSearchParams({ v: value }).toString().slice(2).replaceAll("*", "%2A");
  return [value, value.trim(), quoted, goQuoted, urlEncoded, goUrlEncoded, ...base64Forms(value)];
}

/** A text may have been masked before. A stretch that touches a mask takes all of it, so that none is cut in two. */
function withMasksIn(text: string, spans: Span[]): Span[] {
  return joinOverlaps(spans.length > 0 ? [...spans, ...spansOf(text, MASKS)] : []);
}

function redacted(text: string, found: Span[]): string {
  const spans = withMasksIn(text, found);
  const isMask = (part: string): boolean => part.replace(MASKS, "") === "";
  const parts = spans.map((span) => text.slice(...span));
  return replaceSpans(text, spans, (index) => (isMask(parts[index] ?? "") ? (parts[index] ?? "") : "(sensitive)"));
}

function blankOf(spans: readonly Span[]): (index: number) => string {
  return (index) => " ".repeat((spans[index]?.[1] ?? 0) - (spans[index]?.[0] ?? 0));
}
