import { randomUUID } from "node:crypto";
import yaml from "js-yaml";
import { integerOf, isObject, type Json, type JsonObject, put } from "../object/json.ts";
import { LIMITS } from "./limits.ts";

/** Says why, and never quotes the input, which may hold secrets. `line` counts from 0. */
export class SyntaxFault extends Error {
  constructor(
    reason: string,
    readonly line?: number,
  ) {
    super(reason);
  }
}

/** What is left of the bound on alias expansion, shared by all documents of a content. */
export interface Budget {
  values: number;
  characters: number;
}

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|[1-9]\d*|0)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const MERGE_KEY = "\u0000<<";

/** Go's rules: underscores vanish, a leading zero is octal, and what overflows 64 bits is a float. */
function numberOf(text: string | null): number | bigint | undefined {
  if (text === null || !/^[-+.\d]/.test(text)) return undefined;
  if (NOT_FINITE.test(text)) return Number.NaN;
  const plain = text.replaceAll("_", "");
  const [, sign, digits] = (plain.length < 70 && INTEGER.exec(plain)) || [];
  if (digits !== undefined) {
    const value = BigInt(digits.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
    if (value >= -(2n ** 63n) && value < 2n ** 64n) return integerOf(value);
  }
  const float = FLOAT.test(plain) ? Number(plain) + 0 : Number.NaN;
  return Number.isFinite(float) ? float : undefined;
}

function scalar(name: string, options: yaml.TypeConstructorOptions): yaml.Type {
  return new yaml.Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", ...options });
}

const number = { resolve: (text: string) => numberOf(text) !== undefined, construct: numberOf, represent: String };
const scalars = [
  scalar("null", {
    resolve: (text) => NULL.test(text ?? ""),
    construct: () => null,
    predicate: (value) => value === null,
    represent: () => "null",
  }),
  scalar("bool", {
    resolve: (text) => TRUE.test(text) || FALSE.test(text),
    construct: (text) => TRUE.test(text),
    predicate: (value) => typeof value === "boolean",
    represent: String,
  }),
  scalar("int", { ...number, predicate: (value) => typeof value === "bigint" }),
  scalar("float", { ...number, predicate: (value) => typeof value === "number" }),
];

/** YAML as kubectl reads it. No stock schema agrees with it on octals, booleans, dates and merges. */
const KUBECTL_SCHEMA = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    ...scalars,
    // For kubectl a merge overrides the keys before it. So each `<<` becomes a key of its own, which `expand` resolves.
    new yaml.Type("!merge", {
      kind: "scalar",
      resolve: (text) => text === "<<",
      construct: () => MERGE_KEY + randomUUID(),
    }),
  ],
  explicit: [
    scalar("binary", { construct: (text) => Buffer.from(text ?? "", "base64").toString() }),
    // Other tags mean nothing to kubectl.
    ...(["scalar", "sequence", "mapping"] as const).map(
      (kind) => new yaml.Type("", { kind, multi: true, construct: (value) => value ?? "" }),
    ),
  ],
});

/** Also quotes what other YAML readers would take for a date or a base-60 number. */
const OUTPUT_SCHEMA = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [...scalars, scalar("quoted", { resolve: (text) => /^(?:<<$|=$|\d{4}-\d\d?-\d\d?)/.test(text) })],
});

export function parseYaml(text: string, budget: Budget): Json[] {
  try {
    const options = { schema: KUBECTL_SCHEMA, json: true, maxDepth: LIMITS.depth + 2 };
    return yaml.loadAll(text, null, options).map((document) => expand(document as Json, budget));
  } catch (error) {
    if (error instanceof SyntaxFault) throw error;
    if (!(error instanceof yaml.YAMLException)) throw new SyntaxFault("it cannot be read as YAML");
    if (error.reason.includes("maxDepth")) throw tooDeep();
    // Reasons end with the offending alias, tag or text, if any.
    throw new SyntaxFault(error.reason.replace(/\s*(?:"|!<|: ).*/s, ""), error.mark?.line);
  }
}

export function formatYaml(value: Json): string {
  return yaml.dump(value, { schema: OUTPUT_SCHEMA, lineWidth: -1, noRefs: true });
}

/** A copy in which aliases and merges are spelled out, within the limits. */
export function expand(value: Json, budget: Budget, depth = 0): Json {
  if (depth > LIMITS.depth) throw tooDeep();
  budget.characters -= typeof value === "string" ? value.length : 0;
  if (--budget.values < 0 || budget.characters < 0) {
    throw new SyntaxFault("its aliases expand past the limit of 500,000 values or 64 MB");
  }
  if (typeof value === "number" && !Number.isFinite(value)) throw new SyntaxFault("JSON has no .inf or .nan");
  if (typeof value === "string") return value.startsWith(MERGE_KEY) ? "<<" : value;
  if (Array.isArray(value)) return value.map((item) => expand(item, budget, depth + 1));
  if (!isObject(value)) return value ?? null;

  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    // js-yaml's name for a key that is itself a map, which is how YAML reads {{ this }}.
    if (key === "[object Object]") throw new SyntaxFault("a key is itself a map");
    budget.characters -= key.length;
    const member = expand(value[key] as Json, budget, depth + 1);
    if (!key.startsWith(MERGE_KEY)) put(copy, key, member);
    else for (const source of [member].flat().reverse()) mergeInto(copy, source);
  }
  return copy;
}

function mergeInto(target: JsonObject, source: Json): void {
  if (!isObject(source)) throw new SyntaxFault("<< takes a map or a list of maps");
  for (const [key, value] of Object.entries(source)) put(target, key, value);
}

function tooDeep(): SyntaxFault {
  return new SyntaxFault(`its nesting is deeper than the limit of ${LIMITS.depth} levels`);
}
