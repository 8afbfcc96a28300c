import { createHash } from "node:crypto";
import { execa } from "execa";
import { tool } from "../../scripts/tools.ts";

const digestOf = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

/** A real OCI registry, in memory, on a loopback port that the system picks. */
export async function startRegistry() {
  const server = execa(tool("crane"), ["registry", "serve", "--address", "127.0.0.1:0"], { reject: false });
  const port = await new Promise((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (chunk) => {
      log += chunk;
      const found = /serving on port (\d+)\n/.exec(log);
      if (found) resolve(found[1]);
    });
    server.then(({ message }) => reject(new Error(message)));
  });
  const host = `127.0.0.1:${port}`;
  const send = async (path, init) => {
    const response = await fetch(`http://${host}/v2/${path}`, init);
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  };
  const upload = async (repository, { bytes, ...descriptor }) => {
    await send(`${repository}/blobs/uploads/?digest=${digestOf(bytes)}`, { method: "POST", body: bytes });
    return { digest: digestOf(bytes), size: bytes.length, ...descriptor };
  };
  return {
    host,
    /** `oras push` from `dir`. Returns the digest. */
    async push(name, dir, ...paths) {
      const args = ["push", "--plain-http", "--format", "json", `${host}/${name}`, ...paths];
      return JSON.parse((await execa(tool("oras"), args, { cwd: dir, env: { HOME: dir } })).stdout).digest;
    },
    /** Publishes layers, `{ bytes, mediaType, annotations }`, that `oras push` would not make. */
    async pushLayers(repository, tag, layers) {
      const mediaType = "application/vnd.oci.image.manifest.v1+json";
      const empty = { bytes: Buffer.from("{}"), mediaType: "application/vnd.oci.empty.v1+json" };
      const [config, ...uploaded] = await Promise.all([empty, ...layers].map((blob) => upload(repository, blob)));
      const body = JSON.stringify({ schemaVersion: 2, mediaType, config, layers: uploaded });
      await send(`${repository}/manifests/${tag}`, { method: "PUT", body, headers: { "content-type": mediaType } });
    },
    async stop() {
      server.kill();
      await server;
    },
  };
}
