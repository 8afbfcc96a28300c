import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { connect } from "node:tls";
import { test } from "vitest";
import { createCertificate } from "../../../provider/plugin/certificate.ts";
import { createMutualTlsServer } from "../../../provider/plugin/mutual-tls.ts";

const identityOf = ({ der, keyPem }) => ({ cert: new X509Certificate(der).toString(), key: keyPem });
const own = createCertificate();
const terraform = identityOf(createCertificate());

test.for([
  ["Terraform's certificate", terraform, "served"],
  ["another certificate with the same name", identityOf(createCertificate()), ""],
  ["the provider's own certificate", identityOf(own), ""],
  ["no certificate", {}, ""],
])("only Terraform is served: a client with %s", async ([, identity, expected], t) => {
  const server = createMutualTlsServer(own, terraform.cert, (socket) => socket.end("served"));
  t.onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const client = connect({ ...identity, host: "127.0.0.1", port, servername: "localhost", ca: identityOf(own).cert });
  await once(client, "secureConnect");
  t.expect(await text(client).catch(() => "")).toBe(expected);
});
