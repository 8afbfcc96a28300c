import { once } from "node:events";
import { readdir } from "node:fs/promises";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { execa } from "execa";
import { Header } from "tar";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { parseObjects } from "../../../provider/kube/parse/objects.ts";
import { render } from "../../../provider/render/render.ts";
import { ROOT } from "../../../scripts/paths.ts";
import { TOOLS_BIN, tool } from "../../../scripts/tools.ts";
import { createFolder, writeFiles } from "../../support/folder.ts";
import { startRegistry } from "../../support/registry.ts";

const TITLE = "org.opencontainers.image.title";
const configMap = (name) => JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });

let registry: Awaited<ReturnType<typeof startRegistry>>;
let home: string;
beforeAll(async () => {
  registry = await startRegistry();
});
afterAll(() => registry.stop());
beforeEach(async () => {
  home = await createFolder();
  vi.stubEnv("HOME", home);
  vi.stubEnv("DOCKER_CONFIG", join(home, ".docker"));
  vi.stubEnv("PATH", `${TOOLS_BIN}:${process.env.PATH}`);
});
afterEach(() => vi.unstubAllEnvs());

async function pull(name, command = null, host = registry.host) {
  const tools = { kubectlPath: () => tool("kubectl"), signal: new AbortController().signal };
  const { content, digest } = await render({ source: `oci://${host}/${name}`, command, values: null }, tools);
  return { digest, names: parseObjects(content).map(({ object }) => object.metadata.name) };
}

/** An untitled layer, as Flux pushes. Each entry is a tar header, with `text` for a file. */
function archive(...entries) {
  const blocks = entries.flatMap(({ text = "", ...fields }) => {
    const header = new Header({ type: "File", mode: 0o644, size: text.length, ...fields });
    header.encode();
    return [header.block, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, "\0"))];
  });
  const bytes = gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
  return { bytes, mediaType: "application/vnd.cncf.flux.content.v1.tar+gzip" };
}

test("a tag follows pushes, a digest does not, and each reports what it used", async () => {
  const first = await registry.push("moving:v1", await createFolder({ "a.yaml": configMap("old") }), "a.yaml");
  expect(await pull("moving:v1")).toEqual({ names: ["old"], digest: first });
  const second = await registry.push("moving:v1", await createFolder({ "a.yaml": configMap("new") }), "a.yaml");
  expect(await pull("moving:v1")).toEqual({ names: ["new"], digest: second });
  expect(await pull(`moving@${first}`)).toEqual({ names: ["old"], digest: first });
  expect(await pull(`moving:v1@${first}`)).toEqual({ names: ["old"], digest: first });
});

test("builds a kustomization that was pushed as a directory", async () => {
  const dir = await createFolder({
    "deploy/base/kustomization.yaml": "namePrefix: prod-\nresources: [a.yaml]",
    "deploy/base/a.yaml": configMap("a"),
  });
  await registry.push("folder:v1", dir, "deploy/base");
  expect((await pull("folder:v1")).names).toEqual(["prod-a"]);
});

test("unpacks an archive that has no title, or is the only file", async () => {
  const layer = archive(
    { path: "real/a.yaml", text: configMap("a") },
    { path: "link.yaml", type: "SymbolicLink", linkpath: "real/a.yaml" },
  );
  await registry.pushLayers("flux", "v1", [layer]);
  await registry.push("tarball:v1", await createFolder({ "bundle.tgz": layer.bytes }), "bundle.tgz");
  expect((await pull("flux:v1")).names).toEqual(["a"]);
  expect((await pull("tarball:v1")).names).toEqual(["a"]);
});

test("renders a chart that Helm pushed", async () => {
  await execa(tool("helm"), ["package", join(ROOT, "examples/helm/chart")], { cwd: home });
  await execa(tool("helm"), ["push", "--plain-http", "web-1.0.0.tgz", `oci://${registry.host}/charts`], { cwd: home });
  expect((await pull("charts/web:1.0.0", ["helm", "template", "shop", "./web"])).names).toEqual(["shop", "shop"]);
});

test("runs an artifact's script only if the configuration names it", async () => {
  const script = `#!/bin/sh\ntouch "$HOME/ran"\necho '${configMap("scripted")}'`;
  await registry.push(
    "script:v1",
    await createFolder({ render: script, "a.yaml": configMap("a") }),
    "render",
    "a.yaml",
  );
  expect((await pull("script:v1")).names).toEqual(["a"]);
  expect(await readdir(home)).not.toContain("ran");
  expect((await pull("script:v1", ["./render"])).names).toEqual(["scripted"]);
});

const file = (path) => ({ path, text: configMap("a") });
const link = (path, linkpath, type = "SymbolicLink") => ({ path, linkpath, type });
const titled = (title) => ({ bytes: Buffer.from("{}"), mediaType: "text/plain", annotations: { [TITLE]: title } });
const climbing = (path) => `../../../../../../../..${path}`;

test.each([
  ["a path with ..", (out) => [archive(file(climbing(`${out}/a.yaml`)))]],
  ["an absolute path", (out) => [archive(file(`${out}/a.yaml`))]],
  ["a title with ..", (out) => [titled(climbing(`${out}/a.yaml`))]],
  ["a file under a link", (out) => [archive(link("out", out), file("out/a.yaml"))]],
  ["a later layer under a link", (out) => [archive(link("out", climbing(out))), titled("out/a.yaml")]],
  ["a link to a local file", (out) => [archive(link("a.yaml", `${out}/local.yaml`))]],
  ["a hard link to a local file", (out) => [archive(link("a.yaml", climbing(`${out}/local.yaml`), "Link"))]],
  ["links that leave only together", () => [archive(link("here", "."), link("up", "here/.."))]],
  ["a damaged archive", () => [{ ...archive(), bytes: Buffer.from("no archive") }]],
])("refuses %s", async (_name, layersFor) => {
  const outside = await createFolder({ "local.yaml": configMap("local") });
  await registry.pushLayers("bad", "v1", layersFor(outside));
  await expect(pull("bad:v1")).rejects.toThrow(/bad:v1: layer sha256:\w+ cannot be unpacked/);
  expect(await readdir(outside)).toEqual(["local.yaml"]);
});

test("uses the credentials that oras finds", async () => {
  await registry.push("private:v1", await createFolder({ "a.yaml": configMap("a") }), "a.yaml");
  const auth = Buffer.from("me:hunter2").toString("base64");
  const gate = createServer(({ url, method, headers }, response) => {
    if (headers.authorization !== `Basic ${auth}`) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="test"' }).end();
    }
    request(`http://${registry.host}${url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void gate.close());
  await once(gate, "listening");
  const host = `127.0.0.1:${gate.address().port}`;

  await expect(pull("private:v1", null, host)).rejects.toThrow(/oras failed.*credential/s);
  await writeFiles(home, { ".docker/config.json": { auths: { [host]: { auth } } } });
  expect((await pull("private:v1", null, host)).names).toEqual(["a"]);
});

test("says what is missing: the tag, or oras", async () => {
  await expect(pull("absent:v1")).rejects.toThrow(/absent:v1: oras failed \(exit code 1\).*not found/s);
  vi.stubEnv("PATH", home);
  await expect(pull("absent:v1")).rejects.toThrow("need oras");
});
