import { deepStrictEqual } from "node:assert";
import { X509Certificate } from "node:crypto";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { Client, credentials } from "@grpc/grpc-js";
import { decode, encode } from "@msgpack/msgpack";
import { execa } from "execa";
import { createCertificate } from "../../provider/plugin/certificate.ts";
import { catalogue } from "../../schema/index.ts";
import { type MessageFns, ProviderDefinition } from "../../schema/wire/generated/tfplugin6.ts";
import { CARRIED } from "./carried.ts";

const TIMEOUT_MS = 60_000;
const HANDSHAKE = /^1\|6\|unix\|(.+)\|grpc\|(.+)$/;
const DOCUMENT = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: smoke}\n";

/** Starts the executable as Terraform does, with no Node on PATH, and calls it. Needs no tool and no cluster. */
export async function smokeTest(executable: string): Promise<void> {
  const { der, keyPem } = createCertificate();
  const certificate = pemOf(der);
  const folder = dirname(executable);
  const plugin = execa(executable, {
    env: { PATH: folder, HOME: folder, TF_PLUGIN_MAGIC_COOKIE: "smoke", PLUGIN_CLIENT_CERT: String(certificate) },
    extendEnv: false,
    reject: false,
    timeout: TIMEOUT_MS,
    // The plugin ignores the others, and waits for Terraform to stop it.
    killSignal: "SIGKILL",
  });
  try {
    const { value: line = "" } = await plugin.iterable({ preserveNewlines: false }).next();
    const [, socket, authority] = HANDSHAKE.exec(line) ?? [];
    if (!authority) throw new Error(`Expected the plugin's handshake, not "${line}".`);
    const tls = credentials.createSsl(pemOf(Buffer.from(authority, "base64")), Buffer.from(keyPem), certificate);
    const client = new Client(`unix:${socket}`, tls);
    await checkAnswers(client).finally(() => client.close());
  } catch (error) {
    plugin.kill();
    throw new Error(`The executable failed its smoke test. ${(error as Error).message}\n${(await plugin).message}`);
  }
  plugin.kill();
  await plugin;
}

/** Starts kubectl and Helm in the package's `folder`, away from any library that was installed with them. */
export async function smokeTestTools(folder: string): Promise<void> {
  const options = { env: { KUBECONFIG: devNull }, extendEnv: false, timeout: TIMEOUT_MS };
  for (const { program, version, versionArgs } of CARRIED) {
    const { stdout } = await execa(join(folder, "tools", program), versionArgs, options);
    if (!stdout.includes(`v${version}`)) throw new Error(`Expected ${program} ${version}, not "${stdout}".`);
  }
}

async function checkAnswers(client: Client): Promise<void> {
  const { resourceSchemas } = await call(client, ProviderDefinition.methods.getProviderSchema, {});
  deepStrictEqual(Object.keys(resourceSchemas).sort(), Object.keys(catalogue.resources).sort());

  const text = { msgpack: encode(DOCUMENT) };
  const { result, error } = await call(client, ProviderDefinition.methods.callFunction, {
    name: "split",
    arguments: [text],
  });
  if (!result) throw new Error(`The function split failed: ${error?.text}`);
  deepStrictEqual(Object.keys(decode(result.msgpack) as object), ["configmap/smoke"]);
}

function call<In, Out>(
  client: Client,
  method: { name: string; requestType: MessageFns<In>; responseType: MessageFns<Out> },
  request: In,
): Promise<Out> {
  const path = `/${ProviderDefinition.fullName}/${method.name}`;
  const serialize = (message: In): Buffer => Buffer.from(method.requestType.encode(message).finish());
  return new Promise((resolve, reject) => {
    client.makeUnaryRequest(path, serialize, method.responseType.decode, request, (error, out) =>
      error ? reject(error) : resolve(out as Out),
    );
  });
}

function pemOf(der: Buffer): Buffer {
  return Buffer.from(new X509Certificate(der).toString());
}
