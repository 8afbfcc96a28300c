import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:http2";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Client, credentials, status } from "@grpc/grpc-js";
import { test } from "vitest";
import { createGrpcServer } from "../../../provider/plugin/grpc.ts";

const same = (bytes) => bytes;

/** A server, with grpc-js as an independent client. */
async function start(t, methods = {}) {
  const server = createGrpcServer(new Map(Object.entries({ "/test/Echo": async (bytes) => bytes, ...methods })));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${server.address().port}`;
  const options = { "grpc.max_receive_message_length": -1, "grpc.enable_http_proxy": 0 };
  const client = new Client(address, credentials.createInsecure(), options);
  t.onTestFinished(() => {
    client.close();
    server.close();
  });
  const call = (path, request, onStart = same) =>
    new Promise((resolve, reject) =>
      onStart(
        client.makeUnaryRequest(path, same, same, request, (error, out) => (error ? reject(error) : resolve(out))),
      ),
    );
  /** Sends each piece in a frame of its own. */
  async function send(pieces) {
    const session = connect(`http://${address}`);
    t.onTestFinished(() => session.destroy());
    const stream = session.request({ ":method": "POST", ":path": "/test/Echo" });
    const answer = Promise.all([once(stream, "response"), buffer(stream)]);
    for (const piece of pieces) await new Promise((resolve) => stream.write(Buffer.from(piece), resolve));
    stream.end();
    const [[headers], body] = await answer;
    return { error: headers["grpc-message"] && decodeURIComponent(headers["grpc-message"]), body: [...body] };
  }
  return { server, call, send };
}

test("messages of any size pass side by side, unchanged", async (t) => {
  const { call } = await start(t);
  const messages = [0, 1, 16_379, 16_384, 65_536, 30_000_000, 12_000_000, 7].map((size) => randomBytes(size));
  const answers = await Promise.all(messages.map((message) => call("/test/Echo", message)));
  t.expect(answers.map((answer, index) => answer.equals(messages[index]))).toEqual(messages.map(() => true));
});

test.for([1, 2, 3, 4, 5, 6, 7])("a request may be cut after byte %i", async (cut, t) => {
  const { send } = await start(t);
  const frame = [0, 0, 0, 0, 3, 7, 8, 9];
  t.expect(await send([frame.slice(0, cut), frame.slice(cut)])).toEqual({ error: undefined, body: frame });
});

test.for([
  ["is shorter than it says", [0, 0, 0, 0, 3, 7], "ended early"],
  ["has half a prefix", [0, 0], "ended early"],
  ["is compressed", [1, 0, 0, 0, 1, 7], "compressed"],
  ["is too large", [0, 0x40, 0, 0, 1], "over 1 GiB"],
])("a request that %s is refused", async ([, bytes, cause], t) => {
  const { send } = await start(t);
  t.expect(await send([bytes])).toEqual({ error: t.expect.stringContaining(cause), body: [] });
});

test("an unknown call is unimplemented, which Terraform expects of its optional ones", async (t) => {
  const { call } = await start(t);
  await t.expect(call("/test/Other", Buffer.alloc(0))).rejects.toMatchObject({ code: status.UNIMPLEMENTED });
});

test("a method's failure reaches the caller", async (t) => {
  const { call } = await start(t, { "/test/Fail": () => Promise.reject(new Error("naïve: 100%\nwrong")) });
  const failure = { code: status.UNKNOWN, details: "naïve: 100%\nwrong" };
  await t.expect(call("/test/Fail", Buffer.alloc(0))).rejects.toMatchObject(failure);
});

test("a call that is given up leaves the server working", async (t) => {
  let pending;
  const { call } = await start(t, {
    "/test/Slow": (bytes) => {
      pending.cancel();
      return sleep(50, bytes);
    },
  });
  const slow = call("/test/Slow", Buffer.from("a"), (started) => (pending = started));
  await t.expect(slow).rejects.toMatchObject({ code: status.CANCELLED });
  await sleep(100);
  t.expect(String(await call("/test/Echo", Buffer.from("b")))).toBe("b");
});

test.for([0, 1, 100])("answers of %i bytes stay whole if garbage is collected while they are sent", async (size, t) => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const litter = [];
  const { call, server } = await start(t, { "/test/Sized": async () => Buffer.alloc(size, 7) });
  server.on("stream", (stream) =>
    stream.on("wantTrailers", () => {
      collect({ type: "minor" });
      collect({ type: "minor" });
      litter.push(Array.from({ length: 200 }, () => Buffer.allocUnsafeSlow(5).fill(0xff)));
    }),
  );
  for (let round = 0; round < 10; round++) {
    const answers = await Promise.all(Array.from({ length: 40 }, () => call("/test/Sized", Buffer.of(1))));
    t.expect(answers).toEqual(answers.map(() => Buffer.alloc(size, 7)));
    litter.length = 0;
  }
});
