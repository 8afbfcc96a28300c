import { type Attribute, type Block, type FunctionSignature, type ValueType, wireTypeOf } from "../../schema/block.ts";
import { table } from "../markdown.ts";

export function blockSections(block: Block): string[] {
  const nested = Object.entries(block.blocks ?? {}).flatMap(([name, inner]) => [
    `### The \`${name}\` block`,
    inner.description,
    attributeTable(Object.entries(inner.attributes)),
  ]);
  const attributes = Object.entries(block.attributes);
  const computed = attributes.filter(([, { use }]) => use === "computed");
  return [
    "## Arguments",
    "Optional unless marked as required.",
    attributeTable(attributes.filter((attribute) => !computed.includes(attribute))),
    ...nested,
    ...(computed.length > 0 ? ["## Read-only attributes", attributeTable(computed)] : []),
  ];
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
