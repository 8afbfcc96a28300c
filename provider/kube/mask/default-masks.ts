// What is masked without being asked for. SecretFinder adds passwords in URLs, and a Secret's values elsewhere.
import { at, type Json, type JsonObject, textAt } from "../object/json.ts";
import { isSecret } from "./secrets.ts";

/** Where a value lies: under `key` in `parent`, which lies under `parentKey` in `grandparent`. */
interface Position {
  key: string;
  parent: JsonObject;
  parentKey: string;
  grandparent: Json;
}

/** The places where a value has a name that can tell what it is. */
const ENTRY_NAMES: readonly ((position: Position) => string | false | undefined)[] = [
  // env: [{ name: DB_PASSWORD, value: ... }], and its relatives such as extraEnv.
  ({ key, parent, parentKey }) => key === "value" && /env/i.test(parentKey) && textAt(parent, "name"),
  // env: { DB_PASSWORD: ... }, as custom resources write it.
  ({ key, parentKey, grandparent }) => parentKey === "env" && !Array.isArray(at(grandparent, "env")) && key,
  ({ key, parentKey, grandparent }) =>
    (parentKey === "data" || parentKey === "binaryData") && at(grandparent, "kind") === "ConfigMap" && key,
];

/** All that release 0.1 masked, whatever the value. */
const FORMER_SECRET_NAME = /passw(?:or)?d|token|secret|private[\s_.-]?key/i;

/** Tested against the words of a name: `stripeAPIKey` and `STRIPE_API_KEY` both read "stripe api key". */
const SECRET_NAMES: readonly RegExp[] = [
  /passphrase|credential/,
  /(?:api|access|account|app|auth|client|encryption|licen[cs]e|master|signing) ?keys?(?![a-z])/,
  // Not BYPASS or PASSTHROUGH, nor the shell's PWD.
  /\b(?:pass|creds)\b| pwd\b/,
];

const BOOLEAN = /^(?:true|false|yes|no|on|off|enabled|disabled)$/i;
const DURATION = /^(?=\d)(?:\d{1,4}d)?(?:\d{1,5}h)?(?:\d{1,5}m)?(?:\d{1,6}(?:\.\d{1,3})?m?s)?$/;
const NUMBER = /^-?\d{1,10}(?:\.\d+)?$/;
/** A number can be a password or a PIN, so only a name that ends in one of these makes it a setting. */
const QUANTITIES = [
  "ttl|timeout|expiry|expires?(?: in| after)?|expiration|lifetime|lifespan|validity|age|duration|interval|period|time",
  "ms|millis|milliseconds|secs?|seconds|mins|minutes|hours|days",
  "length|len|size|bits|bytes|count|limit|retries|attempts|rounds|iterations|cost|tokens|port|version|enabled|required",
];
const QUANTITY_NAME = new RegExp(` (?:${QUANTITIES.join("|")})$`);

export function holdsSecretData({ key, parent }: Position): boolean {
  return (key === "data" || key === "stringData") && isSecret(parent);
}

/** The name of the environment variable or ConfigMap entry whose value lies at a position. */
export function nameOfEntry(position: Position): string | undefined {
  for (const rule of ENTRY_NAMES) {
    const name = rule(position);
    if (name) return name;
  }
  return undefined;
}

export function isSecretEntry(name: string, value: string): boolean {
  const words = wordsOf(name);
  if (!wasSecretEntry(name) && !SECRET_NAMES.some((pattern) => pattern.test(words))) return false;
  // 1234d is as likely a password as a duration.
  if (/pass(?:word|wd)?$/.test(words)) return !BOOLEAN.test(value);
  return !isSetting(value) && !(NUMBER.test(value) && QUANTITY_NAME.test(words));
}

export function wasSecretEntry(name: string): boolean {
  return FORMER_SECRET_NAME.test(name);
}

/** Booleans and durations. Hiding them protects nothing. */
export function isSetting(value: string): boolean {
  return BOOLEAN.test(value.trim()) || DURATION.test(value.trim());
}

function wordsOf(name: string): string {
  const spaced = name.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");
  return spaced
    .toLowerCase()
    .replace(/[^a-z]+/g, " ")
    .trim();
}
