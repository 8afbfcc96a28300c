import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { create } from "tar";
import { HELM_3, RELEASE_BIN, tool } from "../../scripts/tools.ts";
import { createFolder, writeFiles } from "./folder.ts";
import { job } from "./objects.ts";
import { startRegistry } from "./registry.ts";
import { createWorkspace } from "./workspace.ts";

export const HELMS = [
  ["Helm 4", tool("helm")],
  ["Helm 3", HELM_3],
];

export const LOGIN = { username: "reader", password: "pa55:w,rd&more" };

/** The files of a chart called shop. `templates` are by name, and `more` are other files by path. */
export function chartFiles(templates, more = {}, version = "1.0.0") {
  return {
    "Chart.yaml": `apiVersion: v2\nname: shop\nversion: ${version}\nappVersion: "1.10"\n`,
    ...Object.fromEntries(Object.entries(templates).map(([name, text]) => [`templates/${name}`, text])),
    ...more,
  };
}

/** A template of a ConfigMap whose values are template expressions. */
export function configMapTemplate(name, expressions) {
  const data = Object.entries(expressions).map(([key, expression]) => `  ${key}: {{ ${expression} | quote }}\n`);
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n${data.join("")}`;
}

export async function archiveOf(files) {
  const dir = await mkdtemp(join(tmpdir(), "k8s-chart-"));
  await writeFiles(join(dir, "shop"), files);
  const archive = await create({ cwd: dir, gzip: true }, ["shop"]).concat();
  await rm(dir, { recursive: true });
  return archive;
}

/** A private CA's file, and a certificate of its own for a server and for a client. */
export async function createCertificates() {
  const dir = await createFolder();
  const issue = async (name, ...args) => {
    const [certFile, keyFile] = [join(dir, `${name}.crt`), join(dir, `${name}.key`)];
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(" ");
    await execa(tool("openssl"), [...request, "-subj", `/CN=${name}`, "-out", certFile, "-keyout", keyFile, ...args]);
    return { certFile, keyFile };
  };
  const ca = await issue("ca");
  const signed = ["-CA", ca.certFile, "-CAkey", ca.keyFile, "-addext", "subjectAltName=IP:127.0.0.1"];
  return { caFile: ca.certFile, server: await issue("server", ...signed), client: await issue("client", ...signed) };
}

/** A new OpenPGP key. `sign` packs a chart's files, and returns the archive's path. Its provenance file lies beside it. */
export async function createSigner() {
  const dir = await createFolder();
  const [keyring, secret] = [join(dir, "public.gpg"), join(dir, "secret.gpg")];
  const gpg = (...args) =>
    execa(join(RELEASE_BIN, "gpg"), [
      "--homedir",
      dir,
      "--batch",
      "--pinentry-mode=loopback",
      "--passphrase=",
      ...args,
    ]);
  try {
    await gpg("--quick-generate-key", "publisher", "rsa2048", "sign");
    await gpg("--output", keyring, "--export");
    await gpg("--output", secret, "--export-secret-keys");
  } finally {
    await execa(join(RELEASE_BIN, "gpgconf"), ["--homedir", dir, "--kill", "gpg-agent"]);
  }
  const sign = async (files) => {
    const cwd = await createFolder(
      Object.fromEntries(Object.entries(files).map(([path, text]) => [`shop/${path}`, text])),
    );
    const args = ["package", "shop", "--sign", "--key=publisher", `--keyring=${secret}`];
    await execa(HELM_3, args, { cwd, env: { HOME: cwd, KUBECONFIG: join(cwd, "none") }, extendEnv: false });
    return join(
      cwd,
      (await readdir(cwd)).find((name) => name.endsWith(".tgz")),
    );
  };
  return { keyring, sign };
}

/** A loopback server that wants LOGIN, and notes the paths that it has served. With `certificates` it wants the client's. */
export async function serveWithPassword({ onTestFinished }, handler, certificates) {
  const served = [];
  const guarded = (incoming, outgoing) => {
    if (incoming.headers.authorization !== `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`) {
      return outgoing.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end();
    }
    served.push(incoming.url);
    handler(incoming, outgoing);
  };
  const tls = certificates && {
    ca: await readFile(certificates.caFile),
    cert: await readFile(certificates.server.certFile),
    key: await readFile(certificates.server.keyFile),
    requestCert: true,
  };
  const server = (tls ? createTlsServer(tls, guarded) : createServer(guarded)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return { host: `127.0.0.1:${server.address().port}`, served, stop };
}

/** Hands each request on to a registry. */
export const forwardTo = (host) => (incoming, outgoing) => {
  const { method, url, headers } = incoming;
  const forward = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
  incoming.pipe(request(`http://${host}${url}`, { method, headers }, forward));
};

/** The archive of a chart's files, and its provenance file if there is a signer. */
async function packed(version, files, signer) {
  const name = `shop-${version}.tgz`;
  if (!signer) return { [name]: await archiveOf(files) };
  const path = await signer.sign(files);
  return { [name]: await readFile(path), [`${name}.prov`]: await readFile(`${path}.prov`) };
}

/** An HTTP repository. `publish` takes a version, its files, and optionally a signer. */
export async function startChartRepository(context, certificates) {
  const published = {};
  const entries = new Map();
  const answer = ({ url }, outgoing) => {
    const index = JSON.stringify({ apiVersion: "v1", entries: { shop: [...entries.values()] } });
    const body = url === "/charts/index.yaml" ? index : published[url.replace("/charts/", "")];
    outgoing.writeHead(body ? 200 : 404).end(body);
  };
  const { host, ...server } = await serveWithPassword(context, answer, certificates);
  const publish = async (version, files, signer) => {
    Object.assign(published, await packed(version, files, signer));
    const name = `shop-${version}.tgz`;
    const digest = createHash("sha256").update(published[name]).digest("hex");
    entries.set(version, { apiVersion: "v2", name: "shop", version, urls: [name], digest });
  };
  return { ...server, url: `${certificates ? "https" : "http"}://${host}/charts`, publish };
}

/** As `startChartRepository`, for an OCI registry. `publish` returns the digest. */
export async function startChartRegistry(context, certificates) {
  const registry = await startRegistry();
  const home = await mkdtemp(join(tmpdir(), "k8s-chart-"));
  context.onTestFinished(() => Promise.all([registry.stop(), rm(home, { recursive: true })]));
  const { host, ...server } = await serveWithPassword(context, forwardTo(registry.host), certificates);
  const publish = async (version, files, signer) => {
    await writeFiles(home, await packed(version, files, signer));
    const args = ["push", "--plain-http", `shop-${version}.tgz`, `oci://${registry.host}/charts`];
    const env = { HOME: home, KUBECONFIG: join(home, "none") };
    const { all } = await execa(tool("helm"), args, { cwd: home, env, extendEnv: false, all: true });
    return /Digest: (\S+)/.exec(all)[1];
  };
  return { ...server, url: `oci://${host}/charts`, publish };
}

/** A helm that logs the arguments of each start, and then is the real one. */
export async function createHelmShim(write, real = tool("helm")) {
  const log = await write("helm.log", "");
  return {
    path: await write("bin/helm", `#!/bin/sh\necho "$*" >> ${log}\nexec ${real} "$@"\n`, 0o755),
    calls: async () => (await readFile(log, "utf8")).split("\n").filter(Boolean),
    reset: () => write("helm.log", ""),
  };
}

/** A template of a hook Job. Its image can be set with the value `images.NAME`. */
export function hookTemplate(name, events, annotations = {}, spec = {}) {
  const hook = job(name, `{{ dig \`images\` \`${name}\` \`hook:1\` .Values.AsMap }}`, { backoffLimit: 0, ...spec });
  return JSON.stringify({ ...hook, metadata: { name, annotations: { "helm.sh/hook": events, ...annotations } } });
}

/** A workspace with a chart in ./chart, and k8s_chart.test for it. The options are those of `createWorkspace`. */
export async function createChartWorkspace(files, options = {}) {
  const workspace = await createWorkspace(options);
  const { dir, namespace, kubectl, configure, env } = workspace;
  const writeChart = (changed) => writeFiles(join(dir, "chart"), changed);
  await writeChart(files);
  const chart = (args = "") => {
    const defaults = { name: '"shop"', namespace: `"${namespace}"`, chart: '"./chart"' };
    const unset = Object.entries(defaults).filter(([name]) => !new RegExp(`^\\s*${name}\\s*=`, "m").test(args));
    return `resource "k8s_chart" "test" {\n${unset.map(([name, value]) => `${name} = ${value}\n`).join("")}${args}\n}\n`;
  };
  const jobs = `/apis/batch/v1/namespaces/${namespace}/jobs`;
  const versionNow = async () => JSON.parse(await kubectl("get", "--raw", `${jobs}?limit=1`)).metadata.resourceVersion;
  let since = await versionNow();
  return {
    ...workspace,
    writeChart,
    declareChart: (args, more = "") => configure(chart(args) + more),
    helm: (args, program = tool("helm")) => execa(program, args, { cwd: dir, env, extendEnv: false }),
    /** The Jobs that have been created since the last call, in order. */
    async startedJobs() {
      const text = await kubectl("get", "--raw", `${jobs}?watch=true&timeoutSeconds=1&resourceVersion=${since}`);
      const events = text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
      since = events.at(-1)?.object.metadata.resourceVersion ?? since;
      return events.filter(({ type }) => type === "ADDED").map(({ object }) => object.metadata.name);
    },
  };
}
