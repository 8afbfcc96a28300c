import { X509Certificate } from "node:crypto";
import { createServer, type Server, type TLSSocket } from "node:tls";
import type { ServerCertificate } from "./certificate.ts";

/** Hands on the connections of one client: the one that holds the key of `clientCertificate`. */
export function createMutualTlsServer(
  { der, keyPem }: ServerCertificate,
  clientCertificate: string,
  accept: (socket: TLSSocket) => void,
): Server {
  const pinned = new X509Certificate(clientCertificate).raw;
  const identity = { key: keyPem, cert: new X509Certificate(der).toString() };
  // The certificate is compared, not verified. With any authority, Node parses all of its roots, at each start.
  const trust = { ca: [], requestCert: true, rejectUnauthorized: false };
  return createServer({ ...identity, ...trust, ALPNProtocols: ["h2"] }, (socket) => {
    if (socket.getPeerX509Certificate()?.raw.equals(pinned)) accept(socket);
    else socket.destroy();
  });
}
