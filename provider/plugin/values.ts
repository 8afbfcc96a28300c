import { decode, Encoder, ExtData } from "@msgpack/msgpack";
import type { DynamicValue, TypedValue, ValueType } from "../../schema/block.ts";

/** An attribute that is not wholly known yet. It keeps its wire form, because a plan must echo that exactly. */
export class Unknown {
  constructor(readonly partial: unknown = new ExtData(0, new Uint8Array(1))) {}

  /** Of a list or a map whose length or keys are known, a copy in which each unknown scalar is an `Unknown`. */
  members(): object | undefined {
    const marked = (value: unknown): unknown => {
      if (value instanceof ExtData) return new Unknown(value);
      if (typeof value !== "object" || value === null || value instanceof Unknown) return value;
      if (Array.isArray(value)) return value.map(marked);
      return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, marked(member)]));
    };
    return this.partial instanceof ExtData ? undefined : (marked(this.partial) as object);
  }
}

export type Pending<T> = { [K in keyof T]: T[K] | Unknown };

export function known<T>(value: T | Unknown): T | undefined {
  return value instanceof Unknown ? undefined : value;
}

export function isWhollyKnown<T extends object>(values: Pending<T>): values is Pending<T> & T {
  return !Object.values(values).some((value) => value instanceof Unknown);
}

/** A map's entries, each known or not by itself. Undefined if not even its keys are known. */
export function entriesOf<T>(map: Record<string, T> | Unknown): Map<string, T | Unknown> | undefined {
  const partial = map instanceof Unknown ? map.partial : map;
  if (partial instanceof ExtData) return undefined;
  const entries = Object.entries(partial as Record<string, T>);
  return new Map(entries.map(([key, value]) => [key, holdsUnknown(value) ? new Unknown(value) : value]));
}

/** The members of a typed object or map, each known or not by itself. Undefined if not even its keys are known. */
export function membersOf(
  typed: TypedValue | Unknown,
): Map<string, DynamicValue | Unknown> | "not an object" | undefined {
  const partial = typed instanceof Unknown ? typed.partial : typed;
  if (partial instanceof ExtData || (partial as TypedValue).value instanceof ExtData) return undefined;
  const { type, value } = partial as TypedValue;
  if (type[0] !== "object" && type[0] !== "map") return "not an object";
  const members = Object.entries((fromWire(value, type) ?? {}) as Record<string, DynamicValue>);
  return new Map(members.map(([key, member]) => [key, holdsUnknown(member) ? new Unknown(member) : member]));
}

// The decoder refuses the key "__proto__", so that one passes it in disguise.
const DISGUISED_PROTO = "\ud800__proto__";
const keyDecoder = {
  canBeCached: (): boolean => true,
  decode(bytes: Buffer, start: number, length: number): string {
    const key = bytes.toString("utf8", start, start + length);
    return key === "__proto__" ? DISGUISED_PROTO : key;
  },
};

/** The same memory, not a copy. */
export function bufferOf({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

export function decodeValue(bytes: Uint8Array | undefined, type: ValueType): unknown {
  // The library's own decoder of text would drop a byte order mark.
  const options = { rawStrings: true, useBigInt64: true, keyDecoder };
  return bytes?.length ? fromWire(decode(bufferOf(bytes), options), type) : null;
}

/** Decodes an object. An attribute that holds an unknown value at any depth becomes one `Unknown`. */
export function decodeBlock(bytes: Uint8Array | undefined, type: ValueType): unknown {
  const block = decodeValue(bytes, type) as Record<string, unknown> | null;
  if (block === null) return null;
  for (const name of Object.keys(block)) if (holdsUnknown(block[name])) block[name] = new Unknown(block[name]);
  return block;
}

export function encodeValue(value: unknown, type: ValueType): Buffer {
  const wire = toWire(value, type);
  // A buffer that grows is copied, while the unused part of one costs nothing. A shared encoder would keep its own.
  const encoder = new Encoder({ maxDepth: 1000, initialBufferSize: 2048 + 2 * charactersIn(wire) });
  return bufferOf(encoder.encodeSharedRef(wire));
}

function charactersIn(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  return Object.values(value).reduce((sum: number, member) => sum + charactersIn(member), 0);
}

function holdsUnknown(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return value instanceof ExtData || Object.values(value).some(holdsUnknown);
}

/** `keepsNumbers` leaves a number as it came, because Terraform's have more digits than a double. */
function fromWire(raw: unknown, type: ValueType, keepsNumbers = false): unknown {
  // A view would keep the whole request.
  if (raw instanceof ExtData) return new ExtData(raw.type, Uint8Array.from(raw.data as Uint8Array));
  const value = raw instanceof Buffer ? String(raw) : raw;
  if (value === null || type === "string" || type === "bool") return value;
  if (type === "number") return keepsNumbers ? value : exactNumber(value as number | bigint | string);
  if (type === "dynamic" || type === "typed") {
    const [text, actual] = value as [Buffer, unknown];
    const actualType = JSON.parse(String(text));
    if (type === "typed") return { type: actualType, value: fromWire(actual, actualType, true) };
    return fromWire(actual, actualType, keepsNumbers);
  }
  if (Array.isArray(value)) return value.map((item, index) => fromWire(item, memberType(type, index), keepsNumbers));
  const members = Object.entries(value as object).map(([disguised, member]) => {
    const key = disguised === DISGUISED_PROTO ? "__proto__" : disguised;
    return [key, fromWire(member, memberType(type, key), keepsNumbers)];
  });
  return Object.fromEntries(members);
}

function toWire(value: unknown, type: ValueType): unknown {
  if (value instanceof Unknown) return toWire(value.partial, type);
  if (value === null || value === undefined || value instanceof ExtData) return value ?? null;
  if (type === "dynamic" || type === "typed") {
    const typed = type === "typed" ? (value as TypedValue) : { type: typeOf(value as DynamicValue), value };
    return [Buffer.from(JSON.stringify(typed.type).normalize()), toWire(typed.value, typed.type)];
  }
  if (type === "string") return (value as string).normalize();
  if (type === "bool") return value;
  // As text, 0.1 is the number that HCL's 0.1 is, and integers keep every digit.
  if (type === "number") return Number.isSafeInteger(value) ? value : String(value);
  if (Array.isArray(value)) return value.map((item, index) => toWire(item, memberType(type, index)));
  const keys = Object.keys(type[0] === "object" ? type[1] : (value as object));
  const members = value as Record<string, unknown>;
  return Object.fromEntries(keys.map((key) => [key.normalize(), toWire(members[key], memberType(type, key))]));
}

function memberType(type: Exclude<ValueType, string>, member: string | number): ValueType {
  if (type[0] === "object" || type[0] === "tuple") return (type[1] as Record<string, ValueType>)[member] ?? "dynamic";
  return type[1];
}

function exactNumber(value: number | bigint | string): number | bigint {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) || !/^-?\d+$/.test(String(value)) ? rounded : BigInt(value);
}

function typeOf(value: DynamicValue): ValueType {
  if (value === null) return "dynamic";
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "bool";
  if (typeof value !== "object") return "number";
  if (Array.isArray(value)) return ["tuple", value.map(typeOf)];
  return ["object", Object.fromEntries(Object.entries(value).map(([key, item]) => [key, typeOf(item)]))];
}
