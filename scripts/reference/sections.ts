import { type Attribute, type Block, type FunctionSignature, type ValueType, wireTypeOf } from "../../schema/block.ts";
import { table } from "../markdown.ts";
import type { Notes } from "./notes.ts";

export function blockSections(block: Block, sharesWith?: Notes["sharesWith"]): string[] {
  const other = { ...sharesWith?.block.attributes, ...sharesWith?.block.blocks };
  const isOwn = ([name, entry]: [string, unknown]): boolean => other[name] !== entry;
  const describe = (attributes: [string, Attribute][], blocks: [string, Block][] = []): string[] => {
    const own = attributes.filter(isOwn);
    const shared = [...attributes, ...blocks].filter((entry) => !isOwn(entry)).map(([name]) => `\`${name}\``);
    return [
      ...(own.length > 0 ? [attributeTable(own)] : []),
      ...(shared.length > 0 ? [`As in ${sharesWith?.link}: ${shared.join(", ")}.`] : []),
      ...blocks.filter(isOwn).flatMap(nestedSections),
    ];
  };
  const attributes = Object.entries(block.attributes);
  const settable = attributes.filter(([, { use }]) => use !== "computed");
  const computed = attributes.filter(([, { use }]) => use === "computed");
  return [
    "## Arguments",
    ...describe(settable, Object.entries(block.blocks ?? {})),
    ...(computed.length > 0 ? ["## Read-only attributes", ...describe(computed)] : []),
  ];
}

function nestedSections([name, { description, attributes }]: [string, Block]): string[] {
  return [`### The \`${name}\` block`, description, attributeTable(Object.entries(attributes))];
}

export function functionSections(name: string, { parameter, returns }: FunctionSignature): string[] {
  const signature = `provider::k8s::${name}(${parameter.name} ${typeName(parameter.type)}) ${typeName(returns)}`;
  return [
    "## Signature",
    `\`\`\`text\n${signature}\n\`\`\``,
    `\`${parameter.name}\`: ${parameter.description}`,
    "Provider functions need Terraform 1.8 or OpenTofu 1.7, and `k8s` in the module's `required_providers`.",
  ];
}

function attributeTable(attributes: [string, Attribute][]): string {
  const rows = attributes.map(([name, { type, use, sensitive, writeOnly, nesting, description }]) => {
    const marks = [use === "required" && "required", sensitive && "sensitive", writeOnly && "write-only"];
    const shown = nesting?.mode === "map" ? "map(object)" : typeName(type);
    return [`\`${name}\``, [`\`${shown}\``, ...marks.filter(Boolean)].join(", "), description];
  });
  return table(["Name", "Type", "Description"], rows);
}

/** A type as HCL spells it. */
function typeName(type: ValueType): string {
  if (typeof type === "string") return wireTypeOf(type) === "dynamic" ? "any" : type;
  if (type[0] === "tuple") return `tuple([${type[1].map(typeName).join(", ")}])`;
  if (type[0] !== "object") return `${type[0]}(${typeName(type[1])})`;
  const fields = Object.entries(type[1]).map(([name, field]) => `${name} = ${typeName(field)}`);
  return `object({ ${fields.join(", ")} })`;
}
