import { isEmpty, type Json, stringifyForTerraform, withUnicodeEscapes } from "../object/json.ts";
import { formatYaml } from "../parse/yaml.ts";
import { type Difference, GENERATED } from "./differences.ts";
import { changedLinesOf, changedRowsOf, concealerFor, LONG_LINE } from "./lines.ts";

/** The most lines of a value that is added, and of one text's changes. */
const MOST_LINES = { added: 40, changed: 150 };
const LONGEST_ROW = 2000;
const WHOLE_MASK = /^\(sensitive[^()]*\)$/;
/** Strings that would be misread without quotes. */
const AMBIGUOUS = /^$|^\s|\s$|^(?:true|false|null|[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)$|^["[{]| -> |\p{Cc}/u;

/** One difference in words. It takes several lines for a long text or a structure. */
export function statementOf({ path, before, after, isOrder }: Difference): string {
  if (isOrder) return `${path}: new order ${stringifyForTerraform(after ?? null)}`;
  if (after === undefined) return isShort(before) ? `${path}: removed (was ${inline(before)})` : `${path}: removed`;
  if (before === undefined) return isShort(after) ? `${path}: added ${inline(after)}` : whole(`${path}: added`, after);
  if (after === GENERATED) return `${path}: generated anew`;
  // The old value may be from before the mask.
  if (isWholeMask(after)) return `${path}: changes to ${after}`;
  if (typeof before !== "string" || typeof after !== "string" || isWholeMask(before)) {
    const old = isShort(before) ? inline(before) : sizeOf(before);
    if (isShort(after)) return `${path}: ${old} -> ${inline(after)}`;
    return isWholeMask(before) ? `${path}: ${old} -> ${sizeOf(after)}` : whole(`${path}: ${old} ->`, after);
  }
  if (isShort(before) && isShort(after)) return `${path}: ${inline(concealerFor([after])(before))} -> ${inline(after)}`;
  const blocks = `${before}${after}`.includes("\n")
    ? changedLinesOf(before, after).map(({ line, rows }) => [`${path}, line ${line}:`, ...rows.map(indented)])
    : [[`${path}:`, ...changedRowsOf([before], [after]).map(indented)]];
  return atMost(MOST_LINES.changed, blocks.flat());
}

/** Terraform normalises text, and a terminal obeys control characters. Both would hide a difference. */
export function printable(line: string): string {
  const escaped = withUnicodeEscapes(line, /[^\P{Cc}\t]/gu);
  return escaped === escaped.normalize() ? escaped : withUnicodeEscapes(escaped, /[\u0080-\uffff]/g);
}

function isWholeMask(value: Json): boolean {
  return typeof value === "string" && WHOLE_MASK.test(value);
}

function isShort(value: Json | undefined): value is Json {
  if (typeof value === "string") return value.length <= LONG_LINE && !value.slice(0, -1).includes("\n");
  return value !== undefined && (typeof value !== "object" || isEmpty(value));
}

function inline(value: Json): string {
  return typeof value === "string" && !AMBIGUOUS.test(value) ? value : stringifyForTerraform(value);
}

function sizeOf(value: Json): string {
  return Array.isArray(value) ? "(a list)" : typeof value === "string" ? "(a long text)" : "(a map)";
}

function whole(heading: string, value: Json): string {
  const lines = (typeof value === "string" ? value : formatYaml(value)).replace(/\n$/, "").split("\n");
  return atMost(MOST_LINES.added, [heading, ...lines.map(indented)]);
}

function indented(row: string): string {
  return row.length > LONGEST_ROW ? `  ${row.slice(0, LONGEST_ROW)}… (${row.length} characters)` : `  ${row}`;
}

function atMost(count: number, lines: readonly string[]): string {
  const rest = lines.length - count;
  return (rest > 1 ? [...lines.slice(0, count), `  … and ${rest} more lines`] : lines).join("\n");
}
