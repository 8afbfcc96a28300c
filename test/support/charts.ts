import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { create } from "tar";
import { HELM_3, tool } from "../../scripts/tools.ts";
import { writeFiles } from "./folder.ts";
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

/** A loopback server that wants LOGIN, and notes the paths that it has served. */
async function serveWithPassword({ onTestFinished }, handler) {
  const served = [];
  const server = createServer((incoming, outgoing) => {
    if (incoming.headers.authorization !== `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`) {
      return outgoing.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end();
    }
    served.push(incoming.url);
    handler(incoming, outgoing);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, served };
}

/** An HTTP repository. `publish` takes a version and its files. */
export async function startChartRepository(context) {
  const archives = new Map();
  const { host, served } = await serveWithPassword(context, ({ url }, outgoing) => {
    const shop = [...archives.keys()].map((version) => ({
      apiVersion: "v2",
      name: "shop",
      version,
      urls: [`shop-${version}.tgz`],
    }));
    const index = JSON.stringify({ apiVersion: "v1", entries: { shop } });
    const body = url === "/charts/index.yaml" ? index : archives.get(/shop-(.*)\.tgz/.exec(url)?.[1]);
    outgoing.writeHead(body ? 200 : 404).end(body);
  });
  const publish = async (version, files) => archives.set(version, await archiveOf(files));
  return { url: `http://${host}/charts`, served, publish };
}

/** As `startChartRepository`, for an OCI registry. */
export async function startChartRegistry(context) {
  const registry = await startRegistry();
  const home = await mkdtemp(join(tmpdir(), "k8s-chart-"));
  context.onTestFinished(() => Promise.all([registry.stop(), rm(home, { recursive: true })]));
  const { host, served } = await serveWithPassword(context, (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const forward = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(`http://${registry.host}${url}`, { method, headers }, forward));
  });
  const publish = async (version, files) => {
    await writeFiles(home, { [`shop-${version}.tgz`]: await archiveOf(files) });
    const args = ["push", "--plain-http", `shop-${version}.tgz`, `oci://${registry.host}/charts`];
    await execa(tool("helm"), args, { cwd: home, env: { HOME: home }, extendEnv: false });
  };
  return { url: `oci://${host}/charts`, served, publish };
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
