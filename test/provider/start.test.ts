import { X509Certificate } from "node:crypto";
import { dirname, join } from "node:path";
import { Client, credentials, status } from "@grpc/grpc-js";
import { execa } from "execa";
import { test } from "vitest";
import { engines } from "../../package.json";
import { createCertificate } from "../../provider/plugin/certificate.ts";
import { PLUGIN_BUNDLE } from "../../scripts/paths.ts";
import { createFolder } from "../support/folder.ts";

const launch = (env) =>
  execa("/bin/sh", [join(dirname(PLUGIN_BUNDLE), "launcher.sh")], { env, extendEnv: false, reject: false });
const pemOf = (der) => Buffer.from(new X509Certificate(der).toString());
const identityOf = ({ der, keyPem }) => [Buffer.from(keyPem), pemOf(der)];

test("only the holder of Terraform's certificate is served", async (t) => {
  const terraform = createCertificate();
  const handshake = { TF_PLUGIN_MAGIC_COOKIE: "x", PLUGIN_CLIENT_CERT: String(pemOf(terraform.der)) };
  const plugin = launch({ PATH: process.env.PATH, ...handshake });
  t.onTestFinished(() => void plugin.kill("SIGKILL"));
  const [, , , socket, , authority] = (await plugin.iterable().next()).value.split("|");

  function call(name, identity) {
    const tls = credentials.createSsl(pemOf(Buffer.from(authority, "base64")), ...identity);
    const client = new Client(`unix:${socket}`, tls);
    t.onTestFinished(() => client.close());
    const path = `/tfplugin6.Provider/${name}`;
    return new Promise((resolve) =>
      client.makeUnaryRequest(path, Buffer.from, String, "", (error) => resolve(error?.code ?? status.OK)),
    );
  }
  t.expect(await call("GetProviderSchema", identityOf(terraform))).toBe(status.OK);
  // Terraform expects this of its optional calls.
  t.expect(await call("GetMetadata", identityOf(terraform))).toBe(status.UNIMPLEMENTED);
  t.expect(await call("GetProviderSchema", identityOf(createCertificate()))).toBe(status.UNAVAILABLE);
  t.expect(await call("GetProviderSchema", [])).toBe(status.UNAVAILABLE);
});

test("without Node, the launcher names the version that package.json asks for", async (t) => {
  const { stdout, exitCode } = await launch({ PATH: await createFolder() });
  t.expect(stdout).toContain(`needs Node.js ${engines.node.replace(">=", "")} or later`);
  t.expect(exitCode).toBe(1);
});
