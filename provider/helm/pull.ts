import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../diagnostics.ts";
import { digestOf } from "../kube/object/json.ts";
import { Cache } from "../system/cache.ts";
import { scratchPath } from "../system/janitor.ts";
import { isExactVersion, type RemoteAddress } from "./address.ts";
import { type Chart, unpackChart } from "./chart.ts";
import { type Helm, HelmError } from "./program.ts";

export interface Download {
  source: RemoteAddress;
  /** A version, a range, or null for the latest. */
  version: string | null;
  login: { username: string; password: string } | undefined;
  /** Ask the repository even for a version that is cached. Its publisher may have overwritten it. */
  fresh?: boolean;
}

type OciSource = Extract<RemoteAddress, { type: "oci" }>;

const ALIAS = "terraform";
const LOOPBACK = /^oci:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])[:/]/;

/** A chart from its repository. Each version is downloaded once; only a range has to ask again. */
export async function pullChart(helm: Helm, download: Download): Promise<Chart> {
  const { source, version } = download;
  const cache = new Cache("charts");
  const address = source.type === "alias" ? [await urlOfAlias(helm, source), source.name] : source;
  const cacheKeyOf = (exact: string): string => `${digestOf([address, exact.replace(/^v/, "")])}.tgz`;
  const cached =
    !download.fresh && version !== null && isExactVersion(version) && (await cache.read(cacheKeyOf(version)));
  try {
    if (cached) return unpackChart(cached, source.label);
  } catch {
    // A damaged file is downloaded again.
  }
  const folder = scratchPath("pull");
  await mkdir(join(folder, "out"), { recursive: true });
  try {
    await (source.type === "oci"
      ? pullFromRegistry(helm, source, download, folder)
      : pullOverHttp(helm, source, download, folder));
    const [name = ""] = await readdir(join(folder, "out"));
    const archive = await readFile(join(folder, "out", name));
    const chart = unpackChart(archive, source.label);
    await cache.write(cacheKeyOf(chart.version), archive);
    return chart;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function pullFromRegistry(
  helm: Helm,
  { reference, label }: OciSource,
  { version, login }: Download,
  folder: string,
): Promise<unknown> {
  const step = `Cannot fetch the chart ${label}`;
  const auth = login && Buffer.from(`${login.username}:${login.password}`).toString("base64");
  const config = auth && (await writeJson(folder, "registry.json", { auths: { [new URL(reference).host]: { auth } } }));
  const args = [...pullArguments(folder, version), ...(config ? [`--registry-config=${config}`] : []), reference];
  return helm.run(step, args).catch((error) => {
    // As with Docker, only a registry on this machine may go without TLS.
    if (!LOOPBACK.test(reference) || !String(error).includes("HTTP response to HTTPS client")) throw error;
    return helm.run(step, [...args, "--plain-http"]);
  });
}

/** Only a repository's entry can give Helm a password, so one is written in `folder`. The user's own are not changed. */
async function pullOverHttp(
  helm: Helm,
  source: Exclude<RemoteAddress, OciSource>,
  { version, login }: Download,
  folder: string,
): Promise<unknown> {
  const step = `Cannot fetch the chart ${source.label}`;
  const flags = [`--repository-cache=${folder}`];
  let alias = source.type === "alias" ? source.alias : undefined;
  if (source.type === "repository" && !login) alias = await aliasOfUrl(helm, source.url);
  if (alias === undefined && source.type !== "alias") {
    const repositories = [{ name: ALIAS, url: source.url, ...login }];
    flags.push(`--repository-config=${await writeJson(folder, "repositories.yaml", { repositories })}`);
  }
  if (source.type === "url") {
    // An archive's URL has no index, so it gets one that lists it alone.
    const entry = { apiVersion: "v2", name: "chart", version: "1.0.0", urls: [source.url] };
    await writeJson(folder, `${ALIAS}-index.yaml`, { apiVersion: "v1", entries: { chart: [entry] } });
    return helm.run(step, [...pullArguments(folder, null), ...flags, `${ALIAS}/chart`]);
  }
  await helm.run(step, ["repo", "update", ...flags, "--", alias ?? ALIAS]);
  const args = [...pullArguments(folder, version), ...flags, "--", `${alias ?? ALIAS}/${source.name}`];
  return helm.run(step, args).catch((error) => {
    if (!(error instanceof HelmError)) throw error;
    const cause = error.detail.replace(/ in \S+ index\. \(try 'helm repo update'\)/, " in the repository");
    throw new HelmError(step, cause);
  });
}

function pullArguments(folder: string, version: string | null): string[] {
  return ["pull", `--destination=${join(folder, "out")}`, ...(version ? [`--version=${version}`] : [])];
}

/** Returns the file's path. */
async function writeJson(folder: string, name: string, value: object): Promise<string> {
  const path = join(folder, name);
  await writeFile(path, JSON.stringify(value), { mode: 0o600 });
  return path;
}

/** The repositories of `helm repo add`. */
async function addedRepositories(helm: Helm): Promise<{ name: string; url: string }[]> {
  const listed = await helm.run("helm repo list failed", ["repo", "list", "--output=json"]).catch((error) => {
    // Helm 3 fails if there are none.
    if (!(error instanceof HelmError)) throw error;
  });
  return JSON.parse(listed || "[]") ?? [];
}

async function aliasOfUrl(helm: Helm, wanted: string): Promise<string | undefined> {
  const bare = (url: string): string => url.replace(/\/+$/, "");
  return (await addedRepositories(helm)).find(({ url }) => bare(url) === bare(wanted))?.name;
}

async function urlOfAlias(helm: Helm, { alias, label }: { alias: string; label: string }): Promise<string> {
  const url = (await addedRepositories(helm)).find(({ name }) => name === alias)?.url;
  if (url) return url;
  throw new Problem(
    `The chart ${label} was not found`,
    `There is no such folder, and Helm knows no repository called ${alias}. Set repository to its address.`,
  );
}
