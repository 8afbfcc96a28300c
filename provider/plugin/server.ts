import { X509Certificate } from "node:crypto";
import { promisify } from "node:util";
import { type handleUnaryCall, Server, ServerCredentials } from "@grpc/grpc-js";
import { type MessageFns, ProviderDefinition } from "../../schema/wire/generated/tfplugin6.ts";
import type { Calls } from "./calls.ts";
import { createCertificate } from "./certificate.ts";
import { bufferOf } from "./values.ts";

const MAX_MESSAGE_BYTES = 1024 * 1024 * 1024;
const PARENT_CHECK_MS = 200;

/** Serves `calls` on a unix socket, prints the handshake, and exits when Terraform says so or dies. */
export async function serve(calls: Calls, socketPath: string, clientCertificate: string): Promise<void> {
  const server = new Server({ "grpc.max_receive_message_length": MAX_MESSAGE_BYTES, "grpc.enable_channelz": 0 });
  for (const [key, { name, requestType, responseType }] of Object.entries(ProviderDefinition.methods)) {
    server.register<unknown[], unknown>(
      `/${ProviderDefinition.fullName}/${name}`,
      unary(calls[key as keyof Calls]),
      (response) => bufferOf((responseType as MessageFns<unknown>).encode(response).finish()),
      (bytes) => [requestType.decode(bytes)],
      "unary",
    );
  }
  // Terraform waits for the exit, and not for an answer.
  const shutDown = (): never => process.exit(0);
  server.register("/plugin.GRPCController/Shutdown", shutDown, () => Buffer.alloc(0), Object, "unary");

  const { der, keyPem } = createCertificate();
  const identity = { private_key: Buffer.from(keyPem), cert_chain: Buffer.from(new X509Certificate(der).toString()) };
  const mutualTls = ServerCredentials.createSsl(Buffer.from(clientCertificate), [identity], true);
  await promisify(server.bindAsync.bind(server))(`unix:${socketPath}`, mutualTls);

  followParent();
  process.stdout.write(`1|6|unix|${socketPath}|grpc|${der.toString("base64").replace(/=+$/, "")}\n`);
}

/** grpc-js keeps its message for the whole call, and an apply's holds the content five times. So it gets a list to empty. */
function unary(call: (request: never) => Promise<unknown>): handleUnaryCall<unknown[], unknown> {
  return ({ request }, respond) =>
    void call(request.pop() as never).then((response) => respond(null, response), respond);
}

function followParent(): void {
  // A terminal or a CI runner signals the whole process group. Terraform then sends StopProvider, and waits for state.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => process.exit(1));
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.exit(1), PARENT_CHECK_MS);
}
