import { once } from "node:events";
import { type MessageFns, ProviderDefinition, type StateResponse } from "../../schema/wire/generated/tfplugin6.ts";
import type { Calls } from "./calls.ts";
import { createCertificate } from "./certificate.ts";
import { tidyUpAround } from "./garbage.ts";
import { createGrpcServer, type Method } from "./grpc.ts";
import { createMutualTlsServer } from "./mutual-tls.ts";

const PARENT_CHECK_MS = 200;

type Response = Pick<StateResponse, "state">;

/** Serves `calls` on a unix socket, prints the handshake, and exits when Terraform says so or dies. */
export async function serve(calls: Calls, socketPath: string, clientCertificate: string): Promise<void> {
  const methods = new Map<string, Method>();
  for (const [key, { name, requestType, responseType }] of Object.entries(ProviderDefinition.methods)) {
    const call = calls[key as keyof Calls] as (request: unknown) => Promise<Response>;
    const path = `/${ProviderDefinition.fullName}/${name}`;
    methods.set(path, (bytes) => encoded(responseType as MessageFns<unknown>, call(requestType.decode(bytes))));
  }
  // Terraform waits for the exit, and not for an answer.
  methods.set("/plugin.GRPCController/Shutdown", () => process.exit(0));

  const server = createGrpcServer(methods);
  const certificate = createCertificate();
  const listener = createMutualTlsServer(certificate, clientCertificate, (socket) => server.emit("connection", socket));
  await once(listener.listen(socketPath), "listening");

  followParent();
  process.stdout.write(`1|6|unix|${socketPath}|grpc|${certificate.der.toString("base64").replace(/=+$/, "")}\n`);
}

/** In two steps, because each copies the state, and the original can go in between. */
function encoded(type: MessageFns<unknown>, pending: Promise<Response>): Promise<Uint8Array> {
  return pending
    .then((response) => ({ writer: type.encode(response), size: response.state?.msgpack.length ?? 0 }))
    .then(({ writer, size }) => {
      tidyUpAround(size);
      return writer.finish();
    });
}

function followParent(): void {
  // A terminal or a CI runner signals the whole process group. Terraform then sends StopProvider, and waits for state.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => process.exit(1));
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.exit(1), PARENT_CHECK_MS);
}
