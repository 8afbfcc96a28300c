import { createServer, type Http2Server, type ServerHttp2Stream } from "node:http2";
import { tidyUpAround } from "./garbage.ts";

/** Answers one request. It should keep nothing of `request` while it waits, because that can be very large. */
export type Method = (request: Buffer) => Promise<Uint8Array>;

const MAX_MESSAGE_BYTES = 1024 * 1024 * 1024;
/** A flag for compression, then the message's length. */
const PREFIX_BYTES = 5;
const WINDOW_BYTES = 4 * 1024 * 1024;
const STATUS = { ok: 0, unknown: 2, unimplemented: 12 };
const HEADERS = { ":status": 200, "content-type": "application/grpc" };

/**
 * gRPC's unary calls, by path. grpc-js would hold three copies of a request for the whole call, and Terraform's
 * request holds a resource's content up to five times.
 */
export function createGrpcServer(methods: ReadonlyMap<string, Method>): Http2Server {
  const server = createServer({
    settings: { initialWindowSize: WINDOW_BYTES },
    // In megabytes. Past it, Node refuses new calls while a large answer is on its way.
    maxSessionMemory: 2 ** 31 - 1,
  });
  server.on("session", (session) => session.setLocalWindowSize(WINDOW_BYTES));
  return server.on("stream", (stream, headers) => {
    // Terraform has given the call up.
    stream.on("error", () => {});
    const method = methods.get(headers[":path"] ?? "");
    if (method === undefined) return refuse(stream, STATUS.unimplemented, "This provider has no such call.");
    receive(stream)
      .then((request) => {
        // By then it has been decoded, and the work has not begun.
        const { length } = request;
        queueMicrotask(() => tidyUpAround(length));
        return method(request);
      })
      .then(
        (response) => answer(stream, response),
        (error: Error) => refuse(stream, STATUS.unknown, error.message),
      );
  });
}

function receive(stream: ServerHttp2Stream): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const prefix = Buffer.alloc(PREFIX_BYTES);
    let message: Buffer | undefined;
    let received = 0;
    const onEnd = (): void => reject(new Error("The request ended early."));
    const onData = (chunk: Buffer): void => {
      const inPrefix = received < PREFIX_BYTES ? chunk.copy(prefix, received) : 0;
      received += inPrefix;
      if (received < PREFIX_BYTES) return;
      const length = prefix.readUInt32BE(1);
      if (prefix[0] !== 0 || length > MAX_MESSAGE_BYTES) {
        reject(new Error("The request is compressed, or over 1 GiB."));
        return;
      }
      if (!message) tidyUpAround(length);
      message ??= Buffer.allocUnsafe(length);
      received += chunk.copy(message, received - PREFIX_BYTES, inPrefix);
      if (received < PREFIX_BYTES + length) return;
      // The stream outlives the request, and would keep it through these.
      stream.off("data", onData).off("end", onEnd);
      resolve(message);
    };
    stream.on("data", onData).on("end", onEnd);
  });
}

function answer(stream: ServerHttp2Stream, response: Uint8Array): void {
  if (stream.closed || stream.destroyed) return;
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(response.length, 1);
  stream.respond(HEADERS, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": STATUS.ok }));
  // Node frees the buffers of a write that ends with an empty one before it has sent them.
  stream.cork();
  for (const part of [prefix, response]) if (part.length > 0) stream.write(part);
  stream.end();
}

function refuse(stream: ServerHttp2Stream, status: number, message: string): void {
  if (stream.closed || stream.destroyed) return;
  const text = encodeURI(message);
  stream.respond({ ...HEADERS, "grpc-status": status, "grpc-message": text }, { endStream: true });
}
