import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Metafile } from "esbuild";

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|notice|copying|third-party-notices)/i;
/** Some packages ship no licence file, and state their terms at the top of each source file. */
const COPYRIGHT_HEADER = /^\/\/ Copyright.*(\n\/\/.*)*/m;
const RULE = "-".repeat(80);

/** The licence texts of the libraries whose code is in a bundle. Their terms require these to travel with it. */
export async function noticesFor(...bundles: Metafile[]): Promise<string> {
  const sources = bundles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs).filter((path) => inputs[path]?.bytesInOutput));
  const folders = new Set(sources.flatMap((path) => packageOf(path) ?? []));
  const sourcesIn = (folder: string): string[] => sources.filter((path) => packageOf(path) === folder);
  const notices = await Promise.all([...folders].map((folder) => noticeOf(folder, sourcesIn(folder))));
  const intro = "terraform-provider-k8s includes code from these libraries.";
  return `${[intro, ...new Set(notices.sort())].join(`\n\n${RULE}\n`)}\n`;
}

function packageOf(path: string): string | undefined {
  return path.match(PACKAGE_FOLDER)?.[0];
}

async function noticeOf(folder: string, sources: string[]): Promise<string> {
  const { name, version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder)).filter((file) => NOTICE_FILE.test(file)).sort();
  const read = (paths: string[]): Promise<string[]> => Promise.all(paths.map((path) => readFile(path, "utf8")));
  const texts = files.length
    ? await read(files.map((file) => join(folder, file)))
    : (await read(sources.sort())).flatMap((source) => source.match(COPYRIGHT_HEADER)?.[0] ?? []);
  return [`${name} ${version} (${license})`, ...new Set(texts.map((text) => text.trim()))].join("\n\n");
}
