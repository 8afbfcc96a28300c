import { createHash, type Hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import yaml from "js-yaml";
import { Parser } from "tar";
import { Problem } from "../diagnostics.ts";
import { type Json, textAt } from "../kube/object/json.ts";
import { ignoredBy } from "./helmignore.ts";

/** By path within the chart. */
export type Files = ReadonlyMap<string, Buffer>;

export interface Chart {
  name: string;
  version: string;
  appVersion: string;
  files: Files;
}

/** Helm's own limit. */
const MAX_UNPACKED_BYTES = 100 * 1024 * 1024;
/** What Terraform and git write beside a chart changes all the time, and is no part of it. */
const NEVER_READ = /^(?:\.git|\.terraform.*|terraform\.tfstate.*)$/;

/** The chart in a folder or an archive. */
export function readChart(path: string): Chart {
  return isFolder(path) ? chartOf(filesIn(path), path) : unpackChart(readFileSync(path), path);
}

/** Changes when a file that Helm would read does. */
export function digestOfLocalChart(path: string): string {
  const files = isFolder(path) ? filesIn(path) : new Map([["", readFileSync(path)]]);
  return hashFiles(createHash("sha256"), files).digest("hex");
}

/** Whether there is neither an archive nor a folder with a Chart.yaml. */
export function isMissing(path: string): boolean {
  return !existsSync(path) || (isFolder(path) && !existsSync(join(path, "Chart.yaml")));
}

function isFolder(path: string): boolean {
  if (existsSync(path)) return statSync(path).isDirectory();
  throw new Problem(
    `The chart ${path} was not found`,
    "There is no such folder or archive. For a chart in a repository, set repository to its https:// or oci:// address.",
  );
}

export function hashFiles(hash: Hash, files: Files): Hash {
  for (const [path, data] of files) hash.update(`${path}\0${data.length}\0`).update(data);
  return hash;
}

export function unpackChart(archive: Buffer, label: string): Chart {
  return chartOf(filesInArchive(archive, label), label);
}

export function isNeverRead(name: string): boolean {
  return NEVER_READ.test(name);
}

/** Whether Helm runs the file as a template, in the chart or in a subchart. */
export function isTemplate(path: string): boolean {
  return /^(?:charts\/[^/]+\/)*templates\//.test(path);
}

function filesInArchive(archive: Buffer, label: string): Files {
  const files = new Map<string, Buffer>();
  const refuse = (cause: string): never => {
    throw new Problem(`${label} is not a chart archive`, cause);
  };
  let bytes = 0;
  const parser = new Parser({
    strict: true,
    onReadEntry(entry) {
      const path = posix.normalize(entry.path.replaceAll("\\", "/")).split("/").slice(1).join("/");
      const chunks: Buffer[] = [];
      bytes += entry.size;
      if (bytes > MAX_UNPACKED_BYTES) refuse("It unpacks to more than 100 MB.");
      if (entry.path.split(/[\\/]/).includes("..")) refuse(`The path ${entry.path} leads outside the chart.`);
      entry.on("data", (chunk) => chunks.push(chunk));
      entry.on("end", () => entry.type === "File" && path && files.set(path, Buffer.concat(chunks)));
    },
  });
  parser.on("error", (error) => (error instanceof Problem ? refuse(error.detail) : refuse(error.message)));
  parser.end(archive);
  return files;
}

/** A folder means the same to Helm as the archive did, and its templates can be searched. */
function withSubchartsUnpacked(files: Files): Files {
  const unpacked = [...files].flatMap(([path, data]): [string, Buffer][] => {
    if (!/^(?:charts\/[^/]+\/)*charts\/[^/_.][^/]*\.tgz$/.test(path)) return [[path, data]];
    return [...withSubchartsUnpacked(filesInArchive(data, path))].map(([inner, file]) => [`${path}.d/${inner}`, file]);
  });
  return new Map(unpacked);
}

function chartOf(found: Files, label: string): Chart {
  const files = withSubchartsUnpacked(found);
  if (!files.has("Chart.yaml")) throw new Problem(`${label} is not a chart`, "It has no Chart.yaml.");
  try {
    // Every value is text here: the version 1.10 is not the number 1.1.
    const metadata = yaml.load(String(files.get("Chart.yaml")), { schema: yaml.FAILSAFE_SCHEMA, json: true }) as Json;
    const field = (name: string): string => textAt(metadata, name) ?? "";
    return { name: field("name"), version: field("version"), appVersion: field("appVersion"), files };
  } catch (error) {
    throw new Problem(`${label}: Chart.yaml cannot be read`, (error as Error).message);
  }
}

function filesIn(root: string): Files {
  const files = new Map<string, Buffer>();
  const names = readdirSync(root);
  // It is no chart, and may be a large folder that was named by mistake.
  if (!names.includes("Chart.yaml")) return files;
  const isIgnored = ignoredBy(names.includes(".helmignore") ? readFileSync(join(root, ".helmignore"), "utf8") : "");
  const visit = (folder: string): void => {
    for (const name of readdirSync(join(root, folder)).sort()) {
      const path = posix.join(folder, name);
      const status = statSync(join(root, path), { throwIfNoEntry: false });
      if (!status || isNeverRead(name) || isIgnored(path, status.isDirectory())) continue;
      if (status.isDirectory()) visit(path);
      else if (status.isFile()) files.set(path, readFileSync(join(root, path)));
    }
  };
  visit("");
  return files;
}
