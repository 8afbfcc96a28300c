// Secrets that give themselves away by how they look, wherever they stand.
import { drawnBitsOf, looksRandom, writtenBitsOf } from "./randomness.ts";
import { blank, MASKS, type Span, spansOf } from "./spans.ts";

const SHORTEST = 16;
/** Printable ASCII without spaces and quotes. */
const WORD = /[!#-&(-_a-~]{16,}/g;
const RUN = /[A-Za-z\d]{16,}/g;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
/** The ids of AWS access keys, which are capitals throughout and so may read as words. */
const ACCESS_KEY = /\bA[KS]IA[A-Z\d]{12,}/g;
/** The body ends at the closing line, or with the text if a log has cut it short. */
const PRIVATE_KEY = /(?<=-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----)[\s\S]+?(?=-----END |$)/g;
/** A password if "@" follows. It matches without one too, so that no stretch of text is searched twice. */
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]{0,256}:)(?!\d+[/?#])(?:[^\s/"'<>]+(?=@)|[^\s"'<>@]+)/g;

const TAG = String.raw`:\w[\w.-]{0,127}(?![^\s"',;@)\]}\\])`;
/** What looks generated but is public, and what ends a word although it is no space. */
const NO_SECRETS: readonly RegExp[] = [
  MASKS,
  /\\[nrt"]/g,
  /\bsha(?:256|512)[:-][\da-f]{12,}/g,
  // An image: with a registry or a folder, or else called one.
  new RegExp(String.raw`(?<![^\s"'=,(\[])[a-z\d][-a-z\d.]{0,100}(?::\d{1,5})?/[a-z\d][-a-z\d._/]{0,200}${TAG}`, "g"),
  new RegExp(String.raw`(?:image|Image|IMAGE)["']?[:= ] ?["']?[a-z\d][-a-z\d._]{0,100}${TAG}`, "g"),
  /-----BEGIN (?:CERTIFICATE|PUBLIC KEY)-----[\s\w+/=\\]*/g,
  // The names that Kubernetes gives to a Deployment's pods and to volumes.
  /-[b-df-hj-np-tv-xz24-9]{6,10}-[b-df-hj-np-tv-xz24-9]{5}(?![a-zA-Z\d])|\bpvc-[-\da-f]{36}/g,
  // This provider's marks, which name a resource or an application by its id.
  /\bterraform-provider-k8s\/[-\da-f]{36}|\bapplyset-[\w-]{43}-v1\b/g,
  // The ids of a cloud's resources, and the host names of those and of Services.
  /\b(?:ami|eipalloc|eni|fs|fsap|i|sg|snap|subnet|vol|vpc)-[\da-f]{17}\b/g,
  /(?<![^\s"'=,/@])[a-z\d][-a-z\d.]{0,200}\.(?:amazonaws\.com|svc)\b/gi,
];

/** Where a name may end before a value, and where more text may start after it. */
const [ENDS_LEAD, STARTS_TAIL] = [/[-_=:/.,;&?|>(]/g, /[-_:/.,;&?|<@]/g];
/** Text beside a value stays visible only if it reads as written by this many bits. */
const WRITTEN_BITS = 7;

export function privateKeysIn(text: string): Span[] {
  return text.includes("PRIVATE KEY") ? spansOf(text, PRIVATE_KEY) : [];
}

export function urlPasswordsIn(text: string): Span[] {
  if (!text.includes("://") || !text.includes("@")) return [];
  return spansOf(text, URL_PASSWORD).filter(([, end]) => text[end] === "@");
}

/** What `random_password`, `openssl rand`, a UUID generator or a cloud's key service may have made. */
export function generatedValuesIn(text: string): Span[] {
  if (text.length < SHORTEST || text.search(WORD) < 0) return [];
  const rest = NO_SECRETS.reduce((left, pattern) => left.replace(pattern, blank), text);
  return spansOf(rest, WORD).flatMap(([offset, end]) =>
    generatedPartsOf(rest.slice(offset, end)).map(([from, to]): Span => [offset + from, offset + to]),
  );
}

function generatedPartsOf(word: string): Span[] {
  const isRandom = ([start, end]: Span): boolean => end - start >= SHORTEST && looksRandom(word.slice(start, end));
  const parts = [coreOf(word), ...spansOf(word, RUN)].filter(isRandom);
  return [...parts, ...spansOf(word, UUID), ...spansOf(word, ACCESS_KEY)];
}

/** A word without what is plainly written at either end, as in `--flag=VALUE` or `https://host/VALUE/path`. */
function coreOf(word: string): Span {
  const [bits, drawnBits] = [writtenBitsOf(word), drawnBitsOf(word)];
  const isWritten = (from: number, to: number): boolean =>
    (to - from) * drawnBits - ((bits[to] ?? 0) - (bits[from] ?? 0)) >= WRITTEN_BITS;
  // The name of a flag may be too short to tell by itself.
  let [start, end] = [/^--[-a-z]+=/.test(word) ? 2 : 0, word.length];
  for (const [, cut] of spansOf(word, ENDS_LEAD)) {
    // The last word of a name may be too short to tell by itself.
    const endsName = cut - start <= 5 && /^[-_.][a-z\d]+[=:]$/i.test(word.slice(Math.max(0, start - 1), cut));
    if (isWritten(start, cut) || (start > 0 && endsName)) start = cut;
  }
  for (const [cut] of spansOf(word, STARTS_TAIL).reverse()) if (cut > start && isWritten(cut, end)) end = cut;
  return [start, end];
}
