/** A Terraform type, spelled as on the wire. */
export type ValueType =
  | "string"
  | "number"
  | "bool"
  | "dynamic"
  | readonly ["list" | "set" | "map", ValueType]
  | readonly ["tuple", readonly ValueType[]]
  | readonly ["object", Readonly<Record<string, ValueType>>];

/** What a dynamic value holds. Integers that a double cannot hold exactly are bigints. */
export type DynamicValue = null | boolean | number | bigint | string | DynamicValue[] | { [key: string]: DynamicValue };

export interface Attribute {
  readonly type: ValueType;
  readonly description: string;
  /** Default: "optional". "defaulted" is optional, and the provider may fill it in. */
  readonly use?: "required" | "optional" | "computed" | "defaulted";
  readonly sensitive?: boolean;
  readonly writeOnly?: boolean;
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

type ValueOf<T> = T extends "string"
  ? string
  : T extends "bool"
    ? boolean
    : T extends readonly ["list", infer Item]
      ? ValueOf<Item>[]
      : T extends readonly ["map", infer Item]
        ? Record<string, ValueOf<Item>>
        : T extends readonly ["object", infer Fields]
          ? { -readonly [K in keyof Fields]: ValueOf<Fields[K]> }
          : DynamicValue;

type AttributeValue<A extends Attribute> = ValueOf<A["type"]> | (A["use"] extends "required" ? never : null);

/** The TypeScript type of a block whose values are all known. */
export type Values<B extends Block> = {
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

/**
 * A list of objects is described to Terraform by its items' attributes. The value is the same, but Terraform then
 * renders it in linear time, where it would otherwise compare every item with every other, even in an empty plan.
 */
export function itemAttributesOf({ type, use }: Attribute): Block["attributes"] | undefined {
  if (typeof type === "string" || type[0] !== "list" || typeof type[1] === "string" || type[1][0] !== "object")
    return undefined;
  return Object.fromEntries(
    Object.entries(type[1][1]).map(([name, field]) => [
      name,
      { type: field, use, description: `The item's \`${name}\`.` },
    ]),
  );
}

export function typeOfBlock(block: Block): readonly ["object", Record<string, ValueType>] {
  return [
    "object",
    Object.fromEntries([
      ...Object.entries(block.attributes).map(([name, attribute]) => [name, attribute.type]),
      ...Object.entries(block.blocks ?? {}).map(([name, nested]) => [name, typeOfBlock(nested)]),
    ]),
  ];
}
