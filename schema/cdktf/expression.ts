import { type IResolvable, type IResolveContext, Tokenization } from "cdktf";
import { Construct } from "constructs";

/** How CDKTF spells a number token that has been put into a string. */
const NUMBER_TOKEN = /(-\d\.\d+e\+2\d\d)/;
/** What a quoted HCL string cannot hold. As escapes, `${` and `%{` start no template, for Terraform or for CDKTF. */
const SPECIAL = /["\\\p{Cc}]|[$%](?=\{|$)/gu;
const SHORT_ESCAPES: Record<string, string> = { '"': '\\"', "\\": "\\\\", "\n": "\\n" };

/** A value as a Terraform expression. CDKTF's own `Fn.jsonencode` leaves quotes and backslashes unescaped. */
export function expressionOf(value: unknown, context: IResolveContext, path: string): string {
  if (value === null || value === undefined) return "null";
  if (typeof value === "string") return stringExpression(value, context, path);
  const token = tokenOf(value);
  if (token) return tokenExpression(token, context, path);
  if (typeof value === "boolean" || typeof value === "bigint" || Number.isFinite(value)) return String(value);
  if (typeof value !== "object") throw unsupported(path, typeof value === "number" ? value : `a ${typeof value}`);
  if (Array.isArray(value)) {
    const items = value.flatMap((item, i) => (item === undefined ? [] : expressionOf(item, context, `${path}[${i}]`)));
    return `[${items.join(", ")}]`;
  }
  // cdk8s charts and objects have toJson. Dates have toJSON.
  const { toJson, toJSON } = value as Record<string, unknown>;
  const serialise = [toJson, toJSON].find((method) => typeof method === "function");
  if (serialise) return expressionOf(serialise.call(value), context, path);
  if (Construct.isConstruct(value)) throw unsupported(path, "a construct");
  if (Symbol.iterator in value || value instanceof Promise) throw unsupported(path, `a ${value.constructor.name}`);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => {
      const name = stringExpression(key, context, path);
      return `${name.startsWith('"') ? name : `(${name})`} = ${expressionOf(member, context, `${path}.${key}`)}`;
    });
  return `{${members.join(", ")}}`;
}

/** The token that a number, list or map stands for. CDKTF's own look-up throws on a list of anything but scalars. */
function tokenOf(value: unknown): IResolvable | undefined {
  if (!Array.isArray(value)) return Tokenization.reverse(value)[0];
  if (typeof value[0] === "string") return Tokenization.reverseList(value);
  return typeof value[0] === "number" ? Tokenization.reverseNumberList(value) : undefined;
}

function stringExpression(text: string, context: IResolveContext, path: string): string {
  const pieces = piecesOf(text);
  const [first] = pieces;
  if (pieces.length === 1 && typeof first === "object") {
    const expression = tokenExpression(first, context, path);
    // CDKTF also passes objects and numbers off as strings, so a lone token keeps its type unless it was converted.
    const isConvertedNumber = NUMBER_TOKEN.test(text) || typeof (first as { value?: unknown }).value === "number";
    return isConvertedNumber ? `tostring(${expression})` : expression;
  }
  const parts = pieces.map((piece) =>
    typeof piece === "string" ? escapeText(piece) : `\${${tokenExpression(piece, context, path)}}`,
  );
  return `"${parts.join("")}"`;
}

/** The literal text and the tokens of a string, in order. */
function piecesOf(text: string): (string | IResolvable)[] {
  return text
    .split(/(\$\{TfToken\[[\w:.-]+\]\})/)
    .flatMap((piece) => piece.split(NUMBER_TOKEN))
    .filter((piece) => piece !== "")
    .map((piece) => {
      if (piece.startsWith("${TfToken[")) return Tokenization.reverseString(piece).firstToken ?? piece;
      return (NUMBER_TOKEN.test(piece) && Tokenization.reverseNumber(Number(piece))) || piece;
    });
}

function tokenExpression(token: IResolvable, context: IResolveContext, path: string): string {
  const resolve = (suppressBraces: boolean, act: () => unknown): unknown => {
    const before = context.suppressBraces;
    context.suppressBraces = suppressBraces;
    try {
      return act();
    } finally {
      context.suppressBraces = before;
    }
  };
  // References and function calls lose their braces inside an expression. Other tokens, such as Lazy, stand for a value.
  const bare = resolve(true, () => context.resolve(token));
  const braced = resolve(false, () => context.resolve(token));
  if (typeof bare === "string" && (braced === `\${${bare}}` || bare === `"${braced}"`)) return bare;
  return expressionOf(
    resolve(false, () => token.resolve(context)),
    context,
    path,
  );
}

function escapeText(text: string): string {
  return text.replace(SPECIAL, (c) => SHORT_ESCAPES[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function unsupported(path: string, found: unknown): TypeError {
  return new TypeError(`toContent: ${path} is ${found}, which JSON cannot hold`);
}
