// Secrets inside a text that a name beside them gives away: in YAML, JSON, INI, properties, XML, a command or a log.
import { isSecretValue, NAME_HINT, tellsOfSecret } from "./names.ts";
import type { Span } from "./spans.ts";

const LONGEST_NAME = 100;
/** A value that stays visible is searched for names too, unless it is longer than this. */
const LONGEST_SEARCHED = 200;

const QUOTE = String.raw`\\{0,7}["']`;
/** Each of these is matched right after a name, and ends where the value starts. */
const JOINS = {
  /** `name: DB_PASSWORD` and then `value: `, as in YAML, JSON and XML attributes. */
  pair: new RegExp(
    String.raw`(?:${QUOTE})?,?\s{1,80}(?:${QUOTE})?value(?:${QUOTE})?[:=] ?|${QUOTE},${QUOTE}value${QUOTE}:`,
    "y",
  ),
  sign: new RegExp(String.raw`(?:${QUOTE}\]?)?[ \t]{0,40}(?:=>|:=|=(?!=)|:(?!:|//))[ \t]{0,40}`, "y"),
  tag: /(?: [^<>\n]{0,100})?>/y,
  /** The next argument in a list, or in a call. */
  comma: new RegExp(`${QUOTE}, ?(?=${QUOTE})`, "y"),
  item: /["']?\r?\n[ \t]{0,80}- /y,
  space: /[ \t]{1,40}/y,
};
/** What may stand before a name that starts a line: indentation, a comment's sign, a log's margin. */
const LINE_START = /(?:^|\n)[ \t]*(?:[-|#;] ?[ \t]*|export |set )?["']?$/;
const LINE = /[^\r\n]*/y;
/** In the middle of a line, a value ends at a space, a quote, or the next setting of a query or a connection string. */
const TOKEN = /[^\s"']*/y;
const NEXT_SETTING = /[;&,][A-Za-z][\w.-]{1,40}(?:=|$)|;$/;
const NEXT_ARGUMENT = / (?:--?[a-z]|[A-Za-z_]\w{0,40}=|&& |\\$)/;
/** What the API server, a chart's schema and a plan say of a field. */
const REMARKS: readonly RegExp[] = [
  /^(?:(?:Invalid|Required|Unsupported|Duplicate) value|Forbidden|Too long|Not found|field not declared)/,
  /^(?:Invalid type|String length must|Does not match pattern|Must be )/,
  /^(?:(?:changes to|added|removed \(was) \(sensitive[^()]*\)+|generated anew)$/,
];
/** The name that follows is an object's, as in `Secret/shop/db-password: not ready`. */
const OBJECT_LEAD = /(?:^|\s)(?:(?:[A-Z]\w+|secret|configmap)\/|[\w.]+\/[-a-z\d]+\/)$/;

export function namedValuesIn(text: string): Span[] {
  const spans: Span[] = [];
  let position = 0;
  for (const { index } of text.matchAll(NAME_HINT)) {
    if (index < position) continue;
    const [start, end] = nameAround(text, index);
    const name = text.slice(start, end);
    position = end;
    const value = tellsOfSecret(name) ? valueAfter(text, [start, end]) : undefined;
    if (value === undefined) continue;
    const isSecret = isSecretValue(name, text.slice(...value));
    if (isSecret) spans.push(value);
    if (isSecret || value[1] - end > LONGEST_SEARCHED) position = value[1];
  }
  return spans;
}

function nameAround(text: string, index: number): Span {
  const isInName = (at: number): boolean => Math.abs(at - index) < LONGEST_NAME && /[\w.-]/.test(text.charAt(at));
  let [start, end] = [index, index];
  while (isInName(start - 1)) start--;
  while (isInName(end)) end++;
  return [start, end];
}

function valueAfter(text: string, [start, end]: Span): Span | undefined {
  const name = text.slice(start, end);
  const lead = text.slice(Math.max(0, start - LONGEST_NAME), start);
  const [startsLine, isFlag] = [LINE_START.test(lead), name.startsWith("-")];
  const after = (join: RegExp): number | undefined => endOf(join, text, end);

  if (OBJECT_LEAD.test(lead) && text.startsWith(": ", end)) return undefined;
  const inTag = lead.endsWith("<") && !name.startsWith(".") ? after(JOINS.tag) : undefined;
  if (inTag !== undefined) {
    const close = endOf(/<!\[CDATA\[[^\n]*?(?:\]\]>|$)|[^<]*/my, text, inTag) ?? inTag;
    if (close > inTag) return text.startsWith("</", close) ? [inTag, close] : [close, close];
  }
  const paired = /(?:name|key)\W{1,12}$/i.test(lead) ? after(JOINS.pair) : undefined;
  const listed = isFlag || /\(["']$/.test(lead) ? (after(JOINS.comma) ?? after(JOINS.item)) : undefined;
  const signed = paired ?? listed ?? after(JOINS.sign);
  if (signed !== undefined) {
    if (listed !== undefined && /^\W{0,8}--/.test(text.slice(listed, listed + 10))) return undefined;
    const isOwnLine = startsLine || text.slice(end, signed).includes("\n");
    const value = delimitedAt(text, signed) ?? (isOwnLine ? restOfLineAt(text, signed) : undefined);
    return value ?? tokenAt(text, signed, text.slice(end, signed).includes(":"));
  }

  // With only a space between them, as in a command, redis.conf or SQL, a name must be told from a word of a sentence.
  const spaced = after(JOINS.space);
  if (spaced === undefined || text[spaced] === "-" || (!isFlag && !/pass(?:word|wd)?$/i.test(name))) return undefined;
  const token = tokenAt(text, spaced, false);
  const endsLine = /^;?\r?(?:\n|$)/.test(text.slice(token[1], token[1] + 3));
  return quotedAt(text, spaced) ?? (isFlag || (startsLine && endsLine) ? token : undefined);
}

/** A value in quotes, or a list of such. */
function delimitedAt(text: string, start: number): Span | undefined {
  if (text.startsWith("[(sensitive", start)) return [start, start];
  if (endOf(/\[\s{0,80}\\*["']/y, text, start) === undefined) return quotedAt(text, start);
  return [start + 1, endOf(/[\s\S]*?(?:["'](?=,?\s{0,80}\])|$)/y, text, start) ?? start];
}

function quotedAt(text: string, start: number): Span | undefined {
  const from = endOf(/"""|'''|\\{0,7}["']/y, text, start);
  if (from === undefined) return undefined;
  const quote = text.slice(start, from);
  for (let at = text.indexOf(quote, from); at >= 0; at = text.indexOf(quote, at + 1)) {
    // YAML and SQL double a single quote. The rest put a backslash before a double one.
    if (quote === "'" && text[at + 1] === "'") at++;
    else if (quote === "'" || !isEscaped(text, at)) return [from, at];
  }
  return [from, text.length];
}

function isEscaped(text: string, at: number): boolean {
  let start = at;
  while (text[start - 1] === "\\") start--;
  return (at - start) % 2 === 1;
}

/** The rest of a line, and the lines that continue it. */
function restOfLineAt(text: string, start: number): Span | undefined {
  const line = text.slice(start, endOf(LINE, text, start)).trimEnd();
  if (REMARKS.some((pattern) => pattern.test(line)) || /^[{[]$|^\{.*: /.test(line.slice(0, LONGEST_SEARCHED)))
    return [start, start];
  const isBlock = /^(?:[|>][-+\d]{0,2})?$/.test(line);
  const next = text[start - 1] === " " ? -1 : line.search(NEXT_ARGUMENT);
  if (next >= 0) return [start, start + next];

  const margin = endOf(/[ \t]*(?:- )?/y, text, text.lastIndexOf("\n", start - 1) + 1) ?? 0;
  const depth = margin - text.lastIndexOf("\n", start - 1) - 1;
  let [from, end] = [isBlock ? undefined : start, start + line.length];
  for (;;) {
    const first = endOf(/[ \t]*(?:\r?\n[ \t]*){1,3}(?=\S)/y, text, end);
    if (first === undefined) break;
    const below = text.slice(first, endOf(LINE, text, first)).trimEnd();
    const indent = first - text.lastIndexOf("\n", first) - 1;
    // The fields of a map have names of their own.
    const isField = !/^[|>]/.test(line) && /^(?:- )?["']?[\w./-]{1,100}["']? ?(?::(?: |$)|=)/.test(below);
    const continues =
      indent > depth || text[end - 1] === "\\" || (line === "" && indent === depth && /^- /.test(below));
    if (isField || !continues) break;
    [from, end] = [from ?? first, first + below.length];
  }
  return [from ?? end, end];
}

function tokenAt(text: string, start: number, mayBeProse: boolean): Span {
  const end = endOf(TOKEN, text, start) ?? start;
  const token = text.slice(start, end);
  const isLast = /[,}\]]$/.test(token) || /^(?:["'\r\n]| [}\]]| \w+(?:=|:\S)|$)/.test(text.slice(end, end + 40));
  // "cannot get token: connection refused" and "token: exec: not found" hold no value.
  const isProse = /^[{[]$|:$/.test(token) || (!isLast && /^[A-Za-z]+[.,]?$/.test(token));
  if (mayBeProse && isProse && token.length <= LONGEST_SEARCHED) return [start, start];
  const next = token.search(mayBeProse ? /[,}\]]{1,9}$/ : NEXT_SETTING);
  return [start, next < 0 ? end : start + next];
}

/** Where a sticky pattern ends, if it matches at `start`. */
function endOf(pattern: RegExp, text: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}
