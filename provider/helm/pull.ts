import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../diagnostics.ts";
import { digestOf } from "../kube/object/json.ts";
import { Cache } from "../system/cache.ts";
import { scratchPath } from "../system/janitor.ts";
import { type Credentials, credentialsFor, type Login, type Registry, registryFlags } from "../system/registries.ts";
import { isExactVersion, NAMES_ONE_ARCHIVE, type RemoteAddress } from "./address.ts";
import { readArchive } from "./archive.ts";
import { type Chart, unpackChart } from "./chart.ts";
import { type Helm, HelmError } from "./program.ts";
import { addedRepositories, urlOfAlias } from "./repositories.ts";
import { type Verification, verifyArchive } from "./verify.ts";

export interface Download {
  source: RemoteAddress;
  /** A version, a range, or null for the latest. */
  version: string | null;
  /** It wins over that of `registries`. */
  login?: Login;
  registries?: readonly Registry[];
  verification?: Verification;
  /** Ask the repository even for a version that is cached. Its publisher may have overwritten it. */
  fresh?: boolean;
}

/** One download, as it is carried out. */
interface Pull {
  helm: Helm;
  /** The summary of a failure. */
  step: string;
  /** Of the repository, or of the chart itself. */
  url: string;
  credentials: Credentials;
  /** Private. The archive goes into out/. */
  folder: string;
  flags: string[];
}

const ALIAS = "terraform";
const LOOPBACK = /^oci:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])[:/]/;
const DIGEST = /(?::[^/:@]+)?(@sha\d+:[\da-f]+)$/;
const UNREACHABLE = /\bdial tcp\b|\bproxyconnect\b/;

/** A chart from its repository. Each version is downloaded once; only a range has to ask again. */
export async function pullChart(helm: Helm, download: Download): Promise<Chart> {
  const { source, version, verification } = download;
  const url = source.type === "alias" ? await urlOfAlias(helm, source) : source.url;
  const isPinned = source.type === "oci" && DIGEST.test(url);
  const cache = new Cache("charts");
  const cacheKeyOf = (exact: string | null): string =>
    digestOf([url, "name" in source ? source.name : null, isPinned ? null : String(exact).replace(/^v/, "")]);
  // The cache holds no signatures.
  const isCacheable = !verification && (isPinned || isExactVersion(version ?? ""));
  const cached = isCacheable ? await cache.read(cacheKeyOf(version)) : undefined;
  if (cached && (isPinned || !download.fresh)) return unpackChart(cached, source.label);

  const archive = await fetchArchive(helm, download, url, cached).catch((error) => {
    if (cached && error instanceof HelmError && UNREACHABLE.test(error.detail)) return cached;
    throw error;
  });
  const chart = unpackChart(archive, source.label);
  if (archive !== cached) await cache.write(cacheKeyOf(chart.version), archive);
  return chart;
}

async function fetchArchive(helm: Helm, download: Download, url: string, cached: Buffer | undefined): Promise<Buffer> {
  const { source, version, login, registries = [], verification } = download;
  const folder = scratchPath("pull");
  const out = join(folder, "out");
  await mkdir(out, { recursive: true });
  // An address that names one archive needs no version, and Helm would refuse one that has since been pushed again.
  const isWhole = source.type === "url" || NAMES_ONE_ARCHIVE.test(url);
  const pull: Pull = {
    helm,
    step: `Cannot fetch the chart ${source.label}`,
    url,
    credentials: { ...credentialsFor(url, registries), ...(login && { login }) },
    folder,
    flags: [
      `--destination=${out}`,
      ...(version && !isWhole ? [`--version=${version}`] : []),
      ...(verification ? ["--prov"] : []),
    ],
  };
  try {
    await (source.type === "oci" ? pullFromRegistry(pull) : pullOverHttp(pull, source, cached));
    const name = (await readdir(out)).find((one) => !one.endsWith(".prov"));
    if (cached && name === undefined) return cached;
    const path = join(out, name ?? "");
    const archive = readArchive(path, source.label);
    if (verification) {
      await verifyArchive(helm, DIGEST.test(url) ? await withSignedName(path) : path, source.label, verification);
    }
    return archive;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function pullFromRegistry({ helm, step, url, credentials, folder, flags }: Pull): Promise<void> {
  if (DIGEST.test(url) && /^3\.1[4-6]$/.test(await helm.supportedVersion())) {
    throw new Problem(step, "An address with a digest needs Helm 3.17 or later.");
  }
  const access = await registryFlags(url, credentials, join(folder, "registry.json"));
  const args = ["pull", ...flags, ...access.map((flag) => `--${flag}`), url.replace(DIGEST, "$1")];
  await helm.run(step, args).catch((error) => {
    // As with Docker, only a registry on this machine may go without TLS.
    if (!LOOPBACK.test(url) || !String(error).includes("HTTP response to HTTPS client")) throw error;
    return helm.run(step, [...args, "--plain-http"]);
  });
}

/**
 * Only a repository's entry can give Helm a password, so one is written in `folder`. The user's own are not changed.
 * Nothing is downloaded if the index still lists `cached`.
 */
async function pullOverHttp(
  { helm, step, url, credentials, folder, flags }: Pull,
  source: Exclude<RemoteAddress, { type: "oci" }>,
  cached: Buffer | undefined,
): Promise<void> {
  const { login, ...files } = credentials;
  const added = Object.values(credentials).some(Boolean) ? undefined : await aliasOf(helm, source);
  const alias = added ?? ALIAS;
  const index = join(folder, `${alias}-index.yaml`);
  const where = [`--repository-cache=${folder}`];
  if (added === undefined) {
    const path = join(folder, "repositories.yaml");
    await writeJson(path, { repositories: [{ name: alias, url, ...login, ...files }] });
    where.push(`--repository-config=${path}`);
  }
  if (source.type === "url") {
    // An archive's URL has no index, so it gets one that lists it alone.
    const entry = { apiVersion: "v2", name: "chart", version: "1.0.0", urls: [url] };
    await writeJson(index, { apiVersion: "v1", entries: { chart: [entry] } });
  } else {
    await helm.run(step, ["repo", "update", ...where, "--", alias]);
    if (cached && (await readFile(index)).includes(createHash("sha256").update(cached).digest("hex"))) return;
  }
  const name = source.type === "url" ? "chart" : source.name;
  await helm.run(step, ["pull", ...flags, ...where, "--", `${alias}/${name}`]).catch((error) => {
    if (!(error instanceof HelmError)) throw error;
    const cause = error.detail.replace(/ in \S+ index\. \(try 'helm repo update'\)/, " in the repository");
    throw new HelmError(step, cause);
  });
}

/** The name under which `helm repo add` has stored the repository's login. */
async function aliasOf(helm: Helm, source: RemoteAddress): Promise<string | undefined> {
  if (source.type !== "repository") return source.type === "alias" ? source.alias : undefined;
  const bare = (url: string): string => url.replace(/\/+$/, "");
  return (await addedRepositories(helm)).find(({ url }) => bare(url) === bare(source.url))?.name;
}

/** A signature covers the archive's name, and Helm names one that it pulls by digest after the digest. */
async function withSignedName(path: string): Promise<string> {
  const provenance = await readFile(`${path}.prov`, "utf8").catch(() => "");
  const name = /^files:\s+(\w[\w.+-]*\.tgz):/m.exec(provenance)?.[1];
  if (name === undefined) return path;
  const signed = join(path, "..", name);
  await Promise.all(["", ".prov"].map((suffix) => rename(path + suffix, signed + suffix)));
  return signed;
}

function writeJson(path: string, value: object): Promise<void> {
  return writeFile(path, JSON.stringify(value), { mode: 0o600 });
}
