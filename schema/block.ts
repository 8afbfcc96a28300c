/** A Terraform type, spelled as on the wire. */
export type ValueType =
  | "string"
  | "number"
  | "bool"
  | "dynamic"
  /** Dynamic on the wire. See `TypedValue`. */
  | "typed"
  | readonly ["list" | "set" | "map", ValueType]
  | readonly ["tuple", readonly ValueType[]]
  | readonly ["object", Readonly<Record<string, ValueType>>];

/** What a dynamic value holds. Integers that a double cannot hold exactly are bigints. */
export type DynamicValue = null | boolean | number | bigint | string | DynamicValue[] | { [key: string]: DynamicValue };

/** A dynamic value with its Terraform type, as state stores it. A resource must give such an argument back unchanged. */
export interface TypedValue {
  type: ValueType;
  value: unknown;
}

export interface Attribute {
  readonly type: ValueType;
  readonly description: string;
  /** Default: "optional". "defaulted" is optional, and the provider may fill it in. */
  readonly use?: "required" | "optional" | "computed" | "defaulted";
  readonly sensitive?: boolean;
  readonly writeOnly?: boolean;
  /** From `nested`. */
  readonly nesting?: Nesting;
}

interface Nesting {
  readonly mode: "single" | "list" | "map";
  readonly attributes: Block["attributes"];
}

export interface Block {
  readonly description: string;
  readonly attributes: Readonly<Record<string, Attribute>>;
  /** Nested blocks, each allowed at most once. */
  readonly blocks?: Readonly<Record<string, Block>>;
}

export interface FunctionSignature {
  readonly summary: string;
  readonly description: string;
  readonly parameter: { readonly name: string; readonly type: ValueType; readonly description: string };
  readonly returns: ValueType;
}

type ValueOf<T> = T extends "typed"
  ? TypedValue
  : T extends "string"
    ? string
    : T extends "bool"
      ? boolean
      : T extends "number"
        ? number
        : T extends readonly ["list", infer Item]
          ? ValueOf<Item>[]
          : T extends readonly ["map", infer Item]
            ? Record<string, ValueOf<Item>>
            : T extends readonly ["object", infer Fields]
              ? { -readonly [K in keyof Fields]: ValueOf<Fields[K]> }
              : DynamicValue;

type NestedValue<N extends Nesting> = N["mode"] extends "map"
  ? Record<string, Values<N> | null>
  : N["mode"] extends "list"
    ? (Values<N> | null)[]
    : Values<N>;

type AttributeValue<A extends Attribute> =
  | (A extends { nesting: infer N extends Nesting } ? NestedValue<N> : ValueOf<A["type"]>)
  | (A["use"] extends "required" ? never : null);

/** The TypeScript type of a block whose values are all known. */
export type Values<B extends Pick<Block, "attributes">> = {
  -readonly [K in keyof B["attributes"]]: AttributeValue<B["attributes"][K]>;
} & (B extends { blocks: infer Blocks extends Record<string, Block> }
  ? { -readonly [K in keyof Blocks]: Values<Blocks[K]> | null }
  : unknown);

/** The flags that Terraform's schema formats use for an attribute. */
export function flagsOf({ use = "optional" }: Attribute): { required: boolean; optional: boolean; computed: boolean } {
  return {
    required: use === "required",
    optional: use === "optional" || use === "defaulted",
    computed: use === "computed" || use === "defaulted",
  };
}

/** An attribute that holds one object, or a list or map of objects, whose own attributes may each be left out. */
export function nested<const Mode extends Nesting["mode"], const Inner extends Block["attributes"]>(
  mode: Mode,
  attributes: Inner,
): { type: ValueType; nesting: { mode: Mode; attributes: Inner } } {
  const type = typeOfBlock({ attributes });
  return { type: mode === "single" ? type : [mode, type], nesting: { mode, attributes } };
}

/**
 * A list of objects is also described to Terraform by its items' attributes. The value is the same, but Terraform then
 * renders it in linear time, where it would otherwise compare every item with every other, even in an empty plan.
 */
export function nestingOf({ type, use, nesting }: Attribute): Nesting | undefined {
  if (
    nesting ||
    typeof type === "string" ||
    type[0] !== "list" ||
    typeof type[1] === "string" ||
    type[1][0] !== "object"
  )
    return nesting;
  const attributes = Object.entries(type[1][1]).map(([name, field]) => [
    name,
    { type: field, use, description: `The item's \`${name}\`.` },
  ]);
  return { mode: "list", attributes: Object.fromEntries(attributes) };
}

export function typeOfBlock(block: Omit<Block, "description">): readonly ["object", Record<string, ValueType>] {
  return [
    "object",
    Object.fromEntries([
      ...Object.entries(block.attributes).map(([name, attribute]) => [name, attribute.type]),
      ...Object.entries(block.blocks ?? {}).map(([name, inner]) => [name, typeOfBlock(inner)]),
    ]),
  ];
}

/** A type as Terraform is told it. */
export function wireTypeOf(type: ValueType): ValueType {
  return type === "typed" ? "dynamic" : type;
}

/** A block's values, with every one null. */
export function blankOf<B extends Block>(block: B): Values<B> {
  return Object.fromEntries(Object.keys(typeOfBlock(block)[1]).map((name) => [name, null])) as Values<B>;
}
