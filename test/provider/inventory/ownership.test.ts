import { expect, test } from "vitest";
import { observe } from "../../../provider/inventory/ownership.ts";
import { entryOf } from "../../support/inventory.ts";
import { configMap, widgetDefinition } from "../../support/objects.ts";

const definition = widgetDefinition("example.com");
const { spec: _, ...metadataOnly } = definition;

test.for([
  ["a whole CRD", definition, undefined, "widget.example.com"],
  ["a CRD that now has another kind", definition, "gadget.example.com", "widget.example.com"],
  ["a CRD's metadata", metadataOnly, "widget.example.com", "widget.example.com"],
  ["another kind", configMap("a"), undefined, undefined],
])("the defined kind after a look at %s", ([, live, before, after]) => {
  expect(observe(entryOf(live, { traits: { defines: before } }), live, { owner: "owner" }).traits.defines).toBe(after);
});
