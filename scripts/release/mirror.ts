import { createHash } from "node:crypto";
import { copyFile, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { version } from "../../package.json";
import { checksumLine, EXECUTABLE, platformsIn, zipName } from "./files.ts";

/** The hosts that Terraform and OpenTofu assume for an address that has none. */
const DEFAULT_HOSTS = ["registry.terraform.io", "registry.opentofu.org"];
/** No port: Terraform cannot ask a network mirror for such a host. */
const SOURCE = /^(?:([a-z0-9][a-z0-9.-]*)\/)?([a-z0-9]+(?:-[a-z0-9]+)*\/k8s)$/;

type Archives = Record<string, { url: string; hashes: string[] }>;

/** The full addresses under which a mirror is asked for the `source` of a configuration. */
export function addressesOf(source: string): string[] {
  const [, host, path] = SOURCE.exec(source.toLowerCase()) ?? [];
  if (!path) throw new Error(`--source "${source}" is not valid. Expected NAMESPACE/k8s or HOST/NAMESPACE/k8s.`);
  return (host ? [host] : DEFAULT_HOSTS).map((name) => `${name}/${path}`);
}

/** What a network mirror says of each zip in `folder`. Throws if one is not a whole package. */
export async function describeArchives(folder: string): Promise<Archives> {
  const archives: Archives = {};
  for (const platform of await platformsIn(folder)) {
    const url = zipName(platform);
    try {
      archives[platform] = { url, hashes: [packageHash(await readFile(join(folder, url)))] };
    } catch (error) {
      throw new Error(`${url} is damaged: ${(error as Error).message}. Build it again.`);
    }
  }
  return archives;
}

/** Adds this version to one address of a static network mirror. Versions that are there already stay listed. */
export async function addToMirror(target: string, folder: string, archives: Archives): Promise<void> {
  const writeJson = (file: string, value: object): Promise<void> =>
    writeFile(join(target, file), `${JSON.stringify(value, null, 2)}\n`);
  await mkdir(target, { recursive: true });
  for (const { url } of Object.values(archives)) await copyFile(join(folder, url), join(target, url));
  await writeJson(`${version}.json`, { archives });
  const versions = (await readdir(target)).sort().flatMap((file) => /^\d.*(?=\.json$)/.exec(file) ?? []);
  await writeJson("index.json", { versions: Object.fromEntries(versions.map((name) => [name, {}])) });
}

/** The `h1:` of a lock file, which covers the unpacked files. */
function packageHash(zip: Uint8Array): string {
  const files = Object.entries(unzipSync(zip)).sort(([a], [b]) => (a < b ? -1 : 1));
  if (!files.some(([file]) => file === EXECUTABLE)) throw new Error(`it does not hold ${EXECUTABLE}`);
  const listing = files.map(([file, bytes]) => checksumLine(file, bytes)).join("");
  return `h1:${createHash("sha256").update(listing).digest("base64")}`;
}
