import type { FunctionSignature } from "./block.ts";

const text = { name: "text", type: "string", description: "YAML or JSON documents." } as const;

export const functionSignatures = {
  decode: {
    summary: "Text to a list of objects",
    description: "Reads manifests as kubectl does. Lists are unpacked and large integers stay exact.",
    parameter: text,
    returns: "dynamic",
  },
  encode: {
    summary: "Objects to YAML",
    description: "Writes one YAML document per object, quoted so that kubectl reads the same values back.",
    parameter: { name: "objects", type: "dynamic", description: "A list of objects, or one object." },
    returns: "string",
  },
  split: {
    summary: "Text to a map of documents",
    description: "Maps each object's `manifests` key, `kind[.group]/[namespace/]name`, to its YAML. For `for_each`.",
    parameter: text,
    returns: ["map", "string"],
  },
} as const satisfies Record<string, FunctionSignature>;
