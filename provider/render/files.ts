import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../diagnostics.ts";
import { checkContentSize } from "../kube/parse/limits.ts";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

const MANIFEST_NAME = /^[^.].*\.(?:ya?ml|json)$/i;

const READ_FAILURES: Record<string, string> = {
  ENOENT: "It does not exist. A relative path starts at the working directory.",
  ENOTDIR: "Part of the path is not a directory.",
  EACCES: "Permission denied.",
};

export async function isDirectory(path: string): Promise<boolean> {
  return (await stat(path).catch(unreadable(path))).isDirectory();
}

export function namesIn(dir: string): Promise<string[]> {
  return readdir(dir).catch(unreadable(dir));
}

/** The YAML and JSON files directly in a directory, in name order. Hidden files are left out. */
export async function manifestNamesIn(dir: string): Promise<string[]> {
  const names: string[] = [];
  for (const name of (await namesIn(dir)).sort()) {
    if (MANIFEST_NAME.test(name) && !(await isDirectory(join(dir, name)))) names.push(name);
  }
  return names;
}

export async function readText(path: string): Promise<string> {
  checkContentSize((await stat(path).catch(unreadable(path))).size);
  const bytes = await readFile(path).catch(unreadable(path));
  // Windows PowerShell redirects output as UTF-16, and kubectl reads that.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Problem(`${path}: cannot be read`, "It is not UTF-8 text.");
  }
}

function unreadable(path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    throw new Problem(`${path}: cannot be read`, READ_FAILURES[error.code ?? ""] ?? error.message);
  };
}
