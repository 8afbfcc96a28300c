// Tells generated strings from written ones, by which of two models spells them in fewer bits: a draw from an alphabet,
// or a small model of how people write names.

/** The letters that commonly follow a, b, c and so on, in English and in the names of software. */
const FOLLOWERS = (
  "bcdfgiklmnprstuvwxy aeilorsuy acehikloprstu abdeimnorsuy abcdefglmnpqrstuvwxy aefilorstu aehilnorsu aeiort " +
  "abcdefglmnoprstvxz aeos aeisu adeilostuy abeilmopsuy acdefgiklmnopstuvy abcdfgiklmnoprstuvwx aehiloprstu u " +
  "acdegiklmnoprstuvy acehiklopstuy acehiloprstuy abcdeilmnprst aeio aehinors eipt amnops aeo"
).split(" ");
const IS_COMMON_PAIR = Array.from({ length: 26 * 26 }, (_, pair) =>
  FOLLOWERS[Math.floor(pair / 26)]?.includes(String.fromCharCode(97 + (pair % 26))),
);

/** The classes of characters. Digits are 2. */
const [LOWER, UPPER, SEPARATOR, SYMBOL, CAPITALS] = [0, 1, 3, 4, 5];
const CLASSES = Array.from({ length: 128 }, (_, code) =>
  [/[a-z]/, /[A-Z]/, /\d/, /[-_./:=,]/, /./s].findIndex((pattern) => pattern.test(String.fromCharCode(code))),
);
/** How often each class follows the row's. The last row is for two capitals or more. */
const CLASS_BITS = [
  [0.82, 0.045, 0.015, 0.1, 0.02],
  [0.72, 0.2, 0.02, 0.05, 0.01],
  [0.09, 0.03, 0.5, 0.35, 0.03],
  [0.6, 0.14, 0.14, 0.07, 0.05],
  [0.42, 0.06, 0.07, 0.15, 0.3],
  [0.04, 0.78, 0.02, 0.14, 0.02],
].map((row) => row.map((share) => -Math.log2(share)));
/** To pick a character within its class. For a letter, this is at the start of a word. */
const CHARACTER_BITS = [4.6, 4.6, 3.3, 2.3, 4];
const PAIR_BITS = { common: 3.4, rare: 8.2 };

/** What generators draw from, smallest first, with its size. */
const ALPHABETS: readonly [RegExp, number][] = [
  [/^(?:[\da-f]+|[\dA-F]+)$/, 16],
  [/^(?:[\da-z]+|[\dA-Z]+)$/, 36],
  [/^[\da-z]+$/i, 62],
  [/^(?:[^a-z./]+|[^A-Z./]+)$/, 57],
  [/^(?:[\da-z+/]+|[\w-]+)={0,2}$/i, 64],
];
const NEVER_DRAWN: readonly RegExp[] = [
  // A quantity, a time or an address.
  /^[^a-z]*$/i,
  // The name of a constant.
  /^(?=.*[-_|])[-\dA-Z_:.,=|]+$/,
  // A regular expression.
  /^(?=.*(?:\||\.[*+]|\\[.d]|0-9\]|a-z))[^A-Z]+$/,
];
/** Letters, digits and the special characters of `random_password`. */
const PASSWORD_ALPHABET = 83;
/**
 * A draw must be this much the shorter spelling. Lower masks more names, and higher shows more secrets. Small letters
 * with separators are more often a name made of abbreviations.
 */
const CONVINCING_BITS = { usual: 3, name: 10 };

/** For each prefix of an ASCII text, by its length, the bits that it takes as something written. */
export function writtenBitsOf(text: string): Float64Array {
  const bits = new Float64Array(text.length + 1);
  let [state, letter] = [SEPARATOR, -1];
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    const kind = CLASSES[code] ?? SYMBOL;
    const next = kind <= UPPER ? (code | 32) - 97 : -1;
    const isInWord = letter >= 0 && next >= 0 && !(state === LOWER && kind === UPPER);
    const pairBits = isInWord && (IS_COMMON_PAIR[letter * 26 + next] ? PAIR_BITS.common : PAIR_BITS.rare);
    bits[i + 1] = (bits[i] ?? 0) + (CLASS_BITS[state]?.[kind] ?? 0) + (pairBits || (CHARACTER_BITS[kind] ?? 0));
    state = kind === UPPER && (state === UPPER || state === CAPITALS) ? CAPITALS : kind;
    letter = next;
  }
  return bits;
}

/** The bits for each character of a text, if it was drawn from the smallest alphabet that holds it. */
export function drawnBitsOf(text: string): number {
  return Math.log2(ALPHABETS.find(([pattern]) => pattern.test(text))?.[1] ?? PASSWORD_ALPHABET);
}

export function looksRandom(text: string): boolean {
  if (NEVER_DRAWN.some((pattern) => pattern.test(text))) return false;
  const drawnBits = text.length * drawnBitsOf(text);
  const mayBeName = /^[-_./:,=\da-z]+$/.test(text) && /[^\da-z]/.test(text);
  return (writtenBitsOf(text).at(-1) ?? 0) - drawnBits >= (mayBeName ? CONVINCING_BITS.name : CONVINCING_BITS.usual);
}
