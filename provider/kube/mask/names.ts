// Which names tell of a secret. Patterns see a name's words: `stripeAPIKey` and `STRIPE_API_KEY` read "stripe api key".

/** Every name that tells of a secret holds one of these. */
export const NAME_HINT = /pass|pwd|token|secret|key|cred|authorization/gi;

const PASSWORD = String.raw`passw(?:or)?d|passphrase|\b(?:require)?pass\b| pwd\b`;
const KEY = "(?:api|access|account|app|auth|client|encryption|licen[cs]e|master|private|signing) ?keys?(?![a-z])";
/** Not BYPASS or PASSTHROUGH, nor the shell's PWD. */
const IN_ENTRY_NAME = new RegExp(String.raw`${PASSWORD}|${KEY}|token|secret|credential|\bcreds\b`);
const IN_ANY_NAME = new RegExp(
  String.raw`${PASSWORD}|(?:${KEY}|tokens?|secret(?: ?key(?: base)?)?|credentials?|\bcreds|^pwd|^authorization)(?: (?:value|data|string|base|b))?$`,
);
/** These say where a secret is kept, or how it is handled. */
const ABOUT_A_SECRET = new RegExp(
  "\\b(?:existing|checksum|proxy pass|fastcgi pass|grpc pass|uwsgi pass|pass (?:host|through|request|access|user|basic|tls))\\b|" +
    "\\b(?:names?|refs?|files?|paths?|dir|url|uri|endpoint|type|namespace|header|field|attribute|env|var|mode|policy|" +
    "method|command|provider|source|encryption|algorithm|authentication|selector|label|annotation|hint|prompt|keys)$",
);
/** These hold a secret in one chart, and in the next the name of a Secret or of one of its keys. */
const MAY_NAME_A_SECRET = /(?:secret|(?:secret|password) key|credentials?)$/;
const IS_THE_SECRET = /(?:client|api|app|jwt|session|cookie|shared|signing|hmac|consumer|oauth) ?secret$/;
const LOOKS_LIKE_A_NAME =
  /^(?:[a-z]+\d?(?:[-./][a-z]+\d?)+|[A-Z]+(?:_[A-Z]+)+|[a-zA-Z]*(?:[pP]assword|[tT]oken|[kK]ey)|user(?:name)?)$/;
/** A value that points to the secret: a variable, a template or a file. */
const POINTER =
  /^(?:\$[A-Z_][A-Z_\d]*|\$\w*\{[\w./:-]+\}|\$\([\w ./-]+\)|\{\{.*\}\}|\/(?:etc|var|run|opt|tmp|mnt)\/[\w./-]+|null|~|\{\}|\[\])$/;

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

/** For an environment variable or a ConfigMap's entry, where a telling word anywhere in the name is enough. */
export function isSecretEntry(name: string, value: string): boolean {
  if (name.search(NAME_HINT) < 0) return false;
  const words = wordsOf(name);
  return IN_ENTRY_NAME.test(words) && !isSettingUnder(words, value);
}

/** For any other name: a field, a flag, a key in a file or in a chart's values. */
export function tellsOfSecret(name: string): boolean {
  if (name.search(NAME_HINT) < 0) return false;
  const words = wordsOf(name);
  // In a file or a command, a name in capitals is an environment variable's.
  const telling = /^[A-Z\d]+_[A-Z\d_]+$/.test(name) ? IN_ENTRY_NAME : IN_ANY_NAME;
  return telling.test(words) && !ABOUT_A_SECRET.test(words.replace(new RegExp(`${KEY}$`), ""));
}

/** Whether a value under a name that tells of a secret is that secret. */
export function isSecretValue(name: string, value: string): boolean {
  const words = wordsOf(name);
  if (value.trim() === "" || POINTER.test(value) || isSettingUnder(words, value)) return false;
  // Kubernetes and its charts write names in camel case or with dashes. `secret_key` is a program's own setting.
  const mayName = MAY_NAME_A_SECRET.test(words) && !IS_THE_SECRET.test(words) && !name.includes("_");
  return !(mayName && LOOKS_LIKE_A_NAME.test(value));
}

function isSettingUnder(words: string, value: string): boolean {
  // 1234d is as likely a password as a duration.
  if (/pass(?:word|wd)?$/.test(words)) return BOOLEAN.test(value);
  return isSetting(value) || (NUMBER.test(value) && QUANTITY_NAME.test(words));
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
