import { Problem } from "../../diagnostics.ts";
import { type Json, parseJson } from "../object/json.ts";
import { checkContentSize, checkObjectCount, LIMITS } from "./limits.ts";
import { type Budget, expand, parseYaml, SyntaxFault } from "./yaml.ts";

export interface Document {
  value: Json;
  /** "Document 2, line 14", for messages. */
  place: string;
}

/** A stretch of the content, and the number of its first line. */
interface Piece {
  text: string;
  line: number;
}

const FIRST_CONTENT = /^[ \t]*(?!#|%|\.\.\.\s|---\s*(?:#|$))\S/m;

/** An indent becomes part of a regular expression, whose size is limited. */
const DEEPEST_INDENT = 200;

/** What Helm prints before a chart that it has pulled from a registry. A tag with an underscore adds a paragraph. */
const HELM_PULL_REPORT =
  /^Pulled: \S+\nDigest: sha\d+:[\da-f]+$(?:\n\S+ contains an underscore\.(?:\n+[a-z]+ .*){0,6})?/gim;

/** In a document that cannot be read, the first of these is most likely why. */
const CULPRITS: readonly [RegExp, string][] = [
  [/^```/m, "is a Markdown fence. Remove it."],
  // Unbounded, each of many unclosed braces would be followed to the end of its line.
  [
    /\{\{.{0,200}\}\}|\{%.{0,200}%\}/,
    "looks like an unrendered template. Render it first, for example with k8s_render.",
  ],
  [/\u00a0/, "has a non-breaking space, as text copied from a web page does. Replace it with a plain one."],
];

/** The YAML or JSON values in a text, read as kubectl reads them. Empty documents are left out. */
export function parseDocuments(content: string): Document[] {
  const bytes = Buffer.byteLength(content);
  checkContentSize(bytes);
  const pieces = splitAtSeparators(normalise(content));
  const budget: Budget = { values: LIMITS.aliasedValues, characters: LIMITS.contentBytes };
  const documents: Document[] = [];
  for (const piece of pieces) {
    const place = (line: number): string => `Document ${documents.length + 1}, line ${piece.line + line}`;
    const firstLine = countLines(piece.text, FIRST_CONTENT.exec(piece.text)?.index ?? 0);
    budget.values += piece.text.length;
    try {
      const values =
        parseJsonStream(piece.text)?.map((value) => expand(value, budget)) ?? parseYaml(piece.text, budget);
      for (const value of values) if (value !== null) documents.push({ value, place: place(firstLine) });
    } catch (error) {
      if (!(error instanceof SyntaxFault)) throw error;
      const [pattern, advice] = CULPRITS.find(([culprit]) => culprit.test(piece.text)) ?? [];
      const culpritLine = pattern ? countLines(piece.text, piece.text.search(pattern)) : firstLine;
      const hint = advice ? ` Line ${piece.line + culpritLine} ${advice}` : "";
      const line = error.line ?? culpritLine;
      throw new Problem(`${place(line)}: invalid YAML`, `The document cannot be read: ${error.message}.${hint}`);
    }
  }
  return documents;
}

/** Takes off what editors, heredocs and Helm add. Line numbers stay. */
function normalise(content: string): string {
  const text = content.replace(/^\uFEFF/gm, "").replaceAll("\r\n", "\n");
  return unindent(text).replace(HELM_PULL_REPORT, (report) => report.replace(/.+/g, ""));
}

function unindent(text: string): string {
  const indent = /^([ \t]*)[^\s#]/m.exec(text)?.[1]?.slice(0, DEEPEST_INDENT);
  if (!indent || new RegExp(`^(?!${indent})[ \\t]*[^\\s#]`, "m").test(text)) return text;
  return text.replace(new RegExp(`^${indent}`, "gm"), "");
}

/** kubectl cuts at each `---` line before it parses. Doing the same lets the object limit refuse early. */
function splitAtSeparators(text: string): Piece[] {
  const pieces: Piece[] = [];
  let start = 0;
  let line = 1;
  const cut = (end: number): void => {
    const piece = text.slice(start, end);
    if (FIRST_CONTENT.test(piece)) checkObjectCount(pieces.push({ text: piece, line }));
    line += countLines(piece, piece.length);
  };
  for (const separator of text.matchAll(/(?<=^|\n)---(?:[ \t]*(?:#.*)?(?=\n|$)|[ \t])/g)) {
    cut(separator.index);
    start = separator.index + separator[0].length;
  }
  cut(text.length);
  return pieces;
}

function countLines(text: string, end: number): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

/** JSON values one after another, or undefined if the text is anything else. */
function parseJsonStream(text: string): Json[] | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  const sources: string[] = [];
  let depth = 0;
  let start = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (inString && character === "\\") index++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "{" || character === "[") {
      // The YAML parser refuses this with a clear message.
      if (++depth > LIMITS.depth) return undefined;
    } else if ((character === "}" || character === "]") && --depth === 0) {
      checkObjectCount(sources.push(text.slice(start, index + 1)));
      start = index + 1;
    }
  }
  try {
    return text.slice(start).trim() === "" ? sources.map(parseJson) : undefined;
  } catch {
    return undefined;
  }
}
