import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../diagnostics.ts";
import { digestOf } from "../manifest/json.ts";
import { scratchPath } from "../system/janitor.ts";
import { Cache } from "./cache.ts";
import { type Chart, unpackChart } from "./chart.ts";
import { type Helm, HelmError } from "./program.ts";
import { isExactVersion, type RemoteSource } from "./source.ts";

export interface Download {
  source: RemoteSource;
  /** A version, a range, or null for the latest. */
  version: string | null;
  login: { username: string; password: string } | undefined;
}

const ALIAS = "terraform";
const LOOPBACK = /^oci:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])[:/]/;

/** A chart from its repository. Each version is downloaded once; only a range has to ask again. */
export async function pullChart(helm: Helm, download: Download): Promise<Chart> {
  const { source, version } = download;
  const cache = new Cache("charts");
  const address = source.type === "alias" ? [await urlOfAlias(helm, source), source.name] : source;
  const keyOf = (exact: string): string => `${digestOf([address, exact.replace(/^v/, "")])}.tgz`;
  const cached = version !== null && isExactVersion(version) && (await cache.read(keyOf(version)));
  try {
    if (cached) return unpackChart(cached, source.label);
  } catch {
    // A damaged file is downloaded again.
  }
  const folder = scratchPath("pull");
  await mkdir(join(folder, "out"), { recursive: true });
  try {
    await pull(helm, download, folder);
    const [name = ""] = await readdir(join(folder, "out"));
    const archive = await readFile(join(folder, "out", name));
    const chart = unpackChart(archive, source.label);
    await cache.write(keyOf(chart.version), archive);
    return chart;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function pull(helm: Helm, { source, version, login }: Download, folder: string): Promise<unknown> {
  const step = `Cannot fetch the chart ${source.label}`;
  const write = async (name: string, value: object): Promise<string> => {
    await writeFile(join(folder, name), JSON.stringify(value), { mode: 0o600 });
    return join(folder, name);
  };
  const pull = ["pull", `--destination=${join(folder, "out")}`];
  const wanted = version ? [`--version=${version}`] : [];

  if (source.type === "oci") {
    const auth = login && Buffer.from(`${login.username}:${login.password}`).toString("base64");
    const config = auth && (await write("registry.json", { auths: { [new URL(source.reference).host]: { auth } } }));
    const args = [...pull, ...wanted, ...(config ? [`--registry-config=${config}`] : []), source.reference];
    return helm.run(step, args).catch((error) => {
      // As with Docker, only a registry on this machine may go without TLS.
      if (!LOOPBACK.test(source.reference) || !String(error).includes("HTTP response to HTTPS client")) throw error;
      return helm.run(step, [...args, "--plain-http"]);
    });
  }

  // Only a repository's entry can give Helm a password. The user's own files are left as they are.
  const flags = [`--repository-cache=${folder}`];
  let alias = source.type === "alias" ? source.alias : undefined;
  if (source.type === "repository" && !login) alias = await aliasOfUrl(helm, source.url);
  if (alias === undefined && source.type !== "alias") {
    const repositories = [{ name: ALIAS, url: source.url, ...login }];
    flags.push(`--repository-config=${await write("repositories.yaml", { repositories })}`);
  }
  if (source.type === "url") {
    const entry = { apiVersion: "v2", name: "chart", version: "1.0.0", urls: [source.url] };
    await write(`${ALIAS}-index.yaml`, { apiVersion: "v1", entries: { chart: [entry] } });
    return helm.run(step, [...pull, ...flags, `${ALIAS}/chart`]);
  }
  await helm.run(step, ["repo", "update", ...flags, "--", alias ?? ALIAS]);
  return helm.run(step, [...pull, ...wanted, ...flags, "--", `${alias ?? ALIAS}/${source.name}`]).catch((error) => {
    if (!(error instanceof HelmError)) throw error;
    const cause = error.detail.replace(/ in \S+ index\. \(try 'helm repo update'\)/, " in the repository");
    throw new HelmError(step, cause);
  });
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
