import { ExtData, encode } from "@msgpack/msgpack";
import { expect, test } from "vitest";
import { decodeBlock, decodeValue, encodeValue, Unknown } from "../../../provider/plugin/values.ts";

test.for([null, "é", 0.1, -3, 2n ** 63n - 1n, [1, "a", null, []], JSON.parse('{"__proto__": {"a": true}}')])(
  "the dynamic value %o survives the wire",
  (value) => {
    expect(decodeValue(encodeValue(value, "dynamic"), "dynamic")).toEqual(value);
  },
);

test("strings leave in NFC", () => {
  expect(decodeValue(encodeValue("e\u0301", "string"), "string")).toBe("é");
});

test.for([1, 300, 100_000])("a byte order mark stays before %i characters", (length) => {
  const text = `\uFEFF${"x".repeat(length)}`;
  expect(decodeValue(encodeValue({ [text]: text }, "dynamic"), "dynamic")).toEqual({ [text]: text });
});

test("an attribute with an unknown part is unknown, and is echoed byte for byte", () => {
  const type = ["object", { keep: ["list", "string"], name: "string" }];
  const bytes = Buffer.from(encode({ keep: ["a", new ExtData(12, Uint8Array.of(0x81, 1, 0xc2))], name: "b" }));
  const block = decodeBlock(bytes, type);
  expect(block).toEqual({ keep: expect.any(Unknown), name: "b" });
  expect(encodeValue(block, type)).toEqual(bytes);
});
