import { once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { version } from "../../package.json";

const PREFIX = `terraform-provider-k8s_${version}`;

async function listen(context, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `127.0.0.1:${server.address().port}`;
}

/** What a registry makes of a release's files and its owner's key, as acme/k8s. */
async function registryAnswers(folder, key) {
  const { protocol_versions: protocols } = JSON.parse(await readFile(join(folder, `${PREFIX}_manifest.json`))).metadata;
  const sums = await readFile(join(folder, `${PREFIX}_SHA256SUMS`), "utf8");
  const packages = [...sums.matchAll(/^(\w+) {2}(.*_(\w+)_(\w+)\.zip)$/gm)].map(([, shasum, filename, os, arch]) => ({
    protocols,
    os,
    arch,
    filename,
    shasum,
    download_url: `/${filename}`,
    shasums_url: `/${PREFIX}_SHA256SUMS`,
    shasums_signature_url: `/${PREFIX}_SHA256SUMS.sig`,
    signing_keys: { gpg_public_keys: [{ key_id: key.id, ascii_armor: key.publicKey }] },
  }));
  const platforms = packages.map(({ os, arch }) => ({ os, arch }));
  return {
    "/.well-known/terraform.json": { "providers.v1": "/v1/" },
    "/v1/acme/k8s/versions": { versions: [{ version, protocols, platforms }] },
    ...Object.fromEntries(packages.map((it) => [`/v1/acme/k8s/${version}/download/${it.os}/${it.arch}`, it])),
  };
}

/**
 * Serves a release's folder over HTTPS on loopback, with the registry protocol in front. `replaced` holds bytes to serve
 * in place of a file. With `env`, Terraform trusts the server, and a request for any other host ends in `strays`.
 */
export async function startProviderHost(context, { cluster }, { folder, key }) {
  const answers = await registryAnswers(folder, key);
  const [replaced, strays] = [{}, []];
  const identity = { cert: readFileSync(cluster.caFile), key: readFileSync(cluster.caFile.replace(/crt$/, "key")) };
  const server = createServer(identity, async ({ url }, response) => {
    const body =
      replaced[url.slice(1)] ?? JSON.stringify(answers[url]) ?? (await readFile(join(folder, url)).catch(() => {}));
    const type = url in answers || url.endsWith(".json") ? "application/json" : "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
  });
  // Go sends all but loopback through the proxy, and this one forwards nothing.
  const refuse = ({ url, socket }) => strays.push(url) && socket.destroy();
  const proxy = `http://${await listen(context, createHttpServer(refuse).on("connect", refuse))}`;
  return {
    host: await listen(context, server),
    env: { SSL_CERT_FILE: cluster.caFile, HTTPS_PROXY: proxy, HTTP_PROXY: proxy },
    replaced,
    strays,
  };
}
