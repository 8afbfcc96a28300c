import type { DynamicValue } from "../../schema/block.ts";
import { Problem } from "../diagnostics.ts";
import { isObject } from "../kube/object/json.ts";
import { byKey, formatObjects, parseObjects } from "../kube/parse/objects.ts";

export const functions = {
  decode: (text: DynamicValue): DynamicValue => parseObjects(String(text)).map(({ object }) => object),

  encode(value: DynamicValue): DynamicValue {
    // A map of objects, as a for expression or for_each makes, stands for its values.
    const isMapOfObjects = isObject(value) && Object.values(value).every(isObject);
    const objects = (isMapOfObjects ? Object.values(value) : [value].flat(2)).filter((item) => item !== null);
    const index = objects.findIndex((item) => !isObject(item));
    if (index >= 0)
      throw new Problem(`Item ${index + 1} is not an object`, "Expected a list of objects, or one object.");
    return formatObjects(objects);
  },

  split: (text: DynamicValue): DynamicValue =>
    Object.fromEntries(
      [...byKey(parseObjects(String(text)))].map(([key, { object }]) => [key, formatObjects([object])]),
    ),
};
