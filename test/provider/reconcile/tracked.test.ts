import { expect, test } from "vitest";
import { refOf } from "../../../provider/manifest/identity.ts";
import { sighted } from "../../../provider/reconcile/tracked.ts";
import { configMap, widgetDefinition } from "../../support/objects.ts";

const definition = widgetDefinition("example.com");
const { spec: _, ...metadataOnly } = definition;

test.for([
  ["a whole CRD", definition, undefined, "widget.example.com"],
  ["a CRD that now has another kind", definition, "gadget.example.com", "widget.example.com"],
  ["a CRD's metadata", metadataOnly, "widget.example.com", "widget.example.com"],
  ["another kind", configMap("a"), undefined, undefined],
])("the defined kind after a look at %s", ([, live, before, after]) => {
  const record = { key: "key", ref: refOf(live), uid: "uid", shown: "{}", defines: before };
  expect(sighted(record, live, "owner").defines).toBe(after);
});
