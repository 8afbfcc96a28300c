import { type Block, typeOfBlock, type ValueType } from "../../schema/block.ts";
import type * as wire from "../../schema/wire/generated/tfplugin6.ts";
import { diagnosticOf } from "../diagnostics.ts";
import type { Result, Stored } from "./api.ts";
import { encodeDiagnostics } from "./diagnostics.ts";
import { bufferOf, decodeBlock, encodeValue } from "./values.ts";

export type Attributes = Record<string, unknown>;
type Response = wire.StateResponse & wire.PlanResponse;

/** A request with attributes in place of msgpack, and text in place of other bytes. */
type Decoded<Request> = {
  [K in keyof Request]-?: Request[K] extends string | number
    ? Request[K]
    : NonNullable<Request[K]> extends wire.DynamicValue
      ? Attributes
      : string;
};

/** Makes the handler of a call about one type of resource or data source. `onError` gives the state to keep. */
export type Dispatch<Target> = <Request extends { typeName: string }>(
  act: (target: Target, request: Decoded<Request>) => Result<unknown> | Promise<Result<unknown>>,
  onError?: (request: Decoded<Request>) => Stored<unknown>,
) => (request: Request) => Promise<Response>;

/** Failures become diagnostics, because Terraform reads a gRPC error as a crash. */
export function dispatcher<Target>(
  blocks: Record<string, Block>,
  loaders: Record<string, () => Promise<unknown>>,
): Dispatch<Target> {
  const types = Object.fromEntries(Object.entries(blocks).map(([name, block]) => [name, typeOfBlock(block)]));
  return (act, onError) => {
    async function respond(typeName: string, type: ValueType, request: Parameters<typeof act>[1]): Promise<Response> {
      try {
        return encodeResult(await act((await named(loaders, typeName)()) as Target, request), type);
      } catch (error) {
        return encodeResult({ values: null, ...onError?.(request), diagnostics: [diagnosticOf(error)] }, type);
      }
    }
    // Not async: a waiting function would keep the request's bytes for the whole of an apply.
    return (request) => {
      try {
        const type = named(types, request.typeName);
        return respond(request.typeName, type, decodeRequest(request, type));
      } catch (error) {
        return Promise.resolve(encodeResult({ values: null, diagnostics: [diagnosticOf(error)] }, "dynamic"));
      }
    };
  };
}

export function named<T>(table: Record<string, T>, name: string): T {
  const entry = table[name];
  if (entry === undefined) throw new Error(`This provider has nothing called ${name}.`);
  return entry;
}

function decodeRequest<Request extends object>(request: Request, type: ValueType): Decoded<Request> {
  const decode = (field: string | number | Uint8Array | wire.RawState | wire.DynamicValue | undefined): unknown => {
    if (typeof field !== "object") return field ?? null;
    if ("msgpack" in field) return decodeBlock(field.msgpack, type);
    return String(bufferOf("json" in field ? field.json : field));
  };
  return Object.fromEntries(Object.entries(request).map(([name, field]) => [name, decode(field)])) as Decoded<Request>;
}

function encodeResult(result: Result<unknown>, type: ValueType): Response {
  return {
    state: { msgpack: encodeValue(result.values, type) },
    private: Buffer.from(result.private ?? ""),
    diagnostics: encodeDiagnostics(result.diagnostics),
    requiresReplace: (result.replace ?? []).map((attributeName) => ({ steps: [{ attributeName }] })),
  };
}
