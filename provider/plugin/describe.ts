import {
  type Block,
  type FunctionSignature,
  flagsOf,
  nestingOf,
  type ValueType,
  wireTypeOf,
} from "../../schema/block.ts";
import * as wire from "../../schema/wire/generated/tfplugin6.ts";
import type { Catalogue } from "./api.ts";

const descriptionKind = wire.StringKind.MARKDOWN;
const { SINGLE, LIST, MAP } = wire.NestedType_Nesting;
const NESTINGS = { single: SINGLE, list: LIST, map: MAP };

export function describeProvider(catalogue: Catalogue, stateVersions: Record<string, number>): wire.ProviderSchema {
  const schemas = (blocks: Record<string, Block>, versions: Record<string, number> = {}): Record<string, wire.Schema> =>
    Object.fromEntries(
      Object.entries(blocks).map(([name, block]) => [
        name,
        { version: versions[name] ?? 0, block: describeBlock(block) },
      ]),
    );
  return {
    provider: { version: 0, block: describeBlock(catalogue.provider) },
    resourceSchemas: schemas(catalogue.resources, stateVersions),
    dataSourceSchemas: schemas(catalogue.dataSources),
    ephemeralResourceSchemas: schemas(catalogue.ephemeralResources),
    functions: Object.fromEntries(
      Object.entries(catalogue.functions).map(([name, signature]) => [name, describeFunction(signature)]),
    ),
    serverCapabilities: { planDestroy: true, getProviderSchemaOptional: true, moveResourceState: true },
  };
}

function describeBlock(block: Block): wire.Block {
  return {
    description: block.description,
    descriptionKind,
    attributes: describeAttributes(block.attributes),
    blockTypes: Object.entries(block.blocks ?? {}).map(([typeName, nested]) => ({
      typeName,
      block: describeBlock(nested),
      nesting: wire.NestedBlock_Nesting.SINGLE,
    })),
  };
}

function describeAttributes(attributes: Block["attributes"]): wire.Attribute[] {
  return Object.entries(attributes).map(([name, attribute]) => {
    const nesting = nestingOf(attribute);
    return {
      name,
      type: nesting ? Buffer.alloc(0) : describeType(attribute.type),
      nestedType: nesting && { attributes: describeAttributes(nesting.attributes), nesting: NESTINGS[nesting.mode] },
      description: attribute.description,
      descriptionKind,
      sensitive: attribute.sensitive ?? false,
      writeOnly: attribute.writeOnly ?? false,
      ...flagsOf(attribute),
    };
  });
}

function describeFunction({ summary, description, parameter, returns }: FunctionSignature): wire.FunctionSignature {
  return {
    summary,
    description,
    descriptionKind,
    parameters: [{ ...parameter, type: describeType(parameter.type) }],
    result: { type: describeType(returns) },
  };
}

function describeType(type: ValueType): Buffer {
  return Buffer.from(JSON.stringify(wireTypeOf(type)));
}
