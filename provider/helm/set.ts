import { Problem } from "../diagnostics.ts";
import type { Json } from "../kube/object/json.ts";

/** How a value is read: as by Helm's --set, --set-string or --set-literal. */
const SET_TYPES = ["auto", "string", "literal"];

export interface Setting {
  /** The argument that it comes from, for messages. */
  argument: string;
  name: string;
  value: string;
  type: string;
}

export interface Assignment {
  path: (string | number)[];
  /** Integers are bigints: Helm tells those of --set from the floats of a file. */
  value: Json;
}

const MAX_INDEX = 65_536;
const NAME = /((?:\\.|[^\\=,])+)=/sy;
const STEP = /^((?:\\.|[^\\.[])+)((?:\[\d+\])*)$/s;
const LIST = /\{((?:\\.|[^\\}])*)\},?/sy;
const SCALAR = /(?!\{)((?:\\.|[^\\,])*)\\?(?:,|$)/sy;
const WORDS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/** What `--set NAME=VALUE` assigns. Errors never quote the value, which may be secret. */
export function parseSetting({ argument, name, value, type }: Setting): Assignment[] {
  const refuse = (cause: string): never => {
    throw new Problem(`${argument}: "${name}" is invalid`, cause);
  };
  const pathOf = (text: string): Assignment["path"] =>
    splitAt(".", text).flatMap((step) => {
      const [, key = "", brackets = ""] = STEP.exec(step) ?? [];
      const indexes = (brackets.match(/\d+/g) ?? []).map(Number);
      if (key && indexes.every((index) => index <= MAX_INDEX)) return [unescaped(key), ...indexes];
      return refuse("Expected a name such as image.tag or hosts[0].name. A dot within a key is written \\\\.");
    });
  if (!SET_TYPES.includes(type)) refuse(`Its type must be one of ${SET_TYPES.join(", ")}.`);
  const path = pathOf(name);
  if (type === "literal") return [{ path, value }];

  const line = `${name}=${value}`;
  let position = 0;
  const take = (pattern: RegExp): string | undefined => {
    const sticky = new RegExp(pattern);
    sticky.lastIndex = position;
    const match = sticky.exec(line);
    position += match?.[0].length ?? 0;
    return match?.[1];
  };
  const typed = (text: string): Json => (type === "string" ? unescaped(text) : typedValueOf(unescaped(text)));
  const literally = 'or set type = "literal".';
  const assignments: Assignment[] = [];
  while (position < line.length) {
    const path = pathOf(take(NAME) ?? refuse(`Helm ends a value at a comma. Write it as \\\\, ${literally}`));
    const list = take(LIST);
    const text = list ?? take(SCALAR) ?? refuse(`Helm reads { as the start of a list. Write it as \\\\{ ${literally}`);
    assignments.push({ path, value: list === undefined ? typed(text) : splitAt(",", list).map(typed) });
  }
  return assignments;
}

function typedValueOf(text: string): Json {
  const word = WORDS.get(text.toLowerCase());
  if (word !== undefined) return word;
  // A leading zero makes it text, as does overflowing 64 bits.
  const isInteger = /^(?:0|[1-9]\d*|[-+]\d+)$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
  return isInteger ? BigInt(text) : text;
}

function splitAt(separator: string, text: string): string[] {
  const parts = [""];
  for (const [token] of text.matchAll(/\\?./gs)) {
    if (token === separator) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return parts;
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/gs, "$1");
}
