import { type Block, flagsOf, nestingOf, wireTypeOf } from "../block.ts";
import { catalogue } from "../index.ts";
import { MANIFEST_STATE_VERSION } from "../manifest.ts";

/** The provider's entry in `terraform providers schema -json`, as far as CDKTF reads it. The build needs no Terraform. */
export function providerSchemaJson(): object {
  const schemas = (blocks: Record<string, Block>, version: number): object =>
    Object.fromEntries(Object.entries(blocks).map(([name, block]) => [name, { version, block: blockJson(block) }]));
  return {
    provider: { version: 0, block: blockJson(catalogue.provider) },
    resource_schemas: schemas(catalogue.resources, MANIFEST_STATE_VERSION),
    data_source_schemas: schemas(catalogue.dataSources, 0),
  };
}

function blockJson({ description, attributes, blocks }: Block): object {
  const blocksJson = Object.entries(blocks ?? {}).map(([name, block]) => [
    name,
    { nesting_mode: "single", block: blockJson(block) },
  ]);
  return {
    attributes: attributesJson(attributes),
    ...(blocks && { block_types: Object.fromEntries(blocksJson) }),
    ...described(description),
  };
}

function attributesJson(attributes: Block["attributes"]): object {
  const entries = Object.entries(attributes).map(([name, attribute]) => {
    const flags = { ...flagsOf(attribute), sensitive: attribute.sensitive, write_only: attribute.writeOnly };
    const set = Object.fromEntries(Object.entries(flags).filter(([, isSet]) => isSet));
    const nesting = nestingOf(attribute);
    const type = nesting
      ? { nested_type: { attributes: attributesJson(nesting.attributes), nesting_mode: nesting.mode } }
      : { type: wireTypeOf(attribute.type) };
    return [name, { ...type, ...described(attribute.description), ...set }];
  });
  return Object.fromEntries(entries);
}

function described(description: string): object {
  return { description, description_kind: "markdown" };
}
