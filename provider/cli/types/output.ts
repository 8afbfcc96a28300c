import { existsSync } from "node:fs";
import { mkdir, readFile, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Files } from "../../../schema/types/model.ts";
import { Problem } from "../../diagnostics.ts";

/** Lists what the last run wrote, which is all that the next may replace or remove. */
const RECORD = ".generated-files";

/** Makes `files` the generated content of `dir`. The user's own files there are left alone. */
export async function writeOutput(dir: string, files: Files): Promise<void> {
  const record = await readFile(join(dir, RECORD), "utf8").catch(() => "");
  const earlier = new Set(record.split(/\r?\n/).filter((path) => /^\w/.test(path) && !path.split("/").includes("..")));
  const foreign = [...files.keys()].find((path) => !earlier.has(path) && existsSync(join(dir, path)));
  if (foreign) {
    throw new Problem(
      `${join(dir, foreign)} would be overwritten`,
      `It is not listed in ${join(dir, RECORD)}. Remove it, or give --out a directory of its own.`,
    );
  }
  try {
    for (const path of earlier) if (!files.has(path)) await removeWithEmptyFolders(dir, path);
    // The record comes first, so that a run that is interrupted can be repeated.
    const listing: [string, string] = [RECORD, `${[...files.keys()].join("\n")}\n`];
    for (const [path, text] of [listing, ...files]) {
      await mkdir(dirname(join(dir, path)), { recursive: true });
      await writeFile(join(dir, path), text);
    }
  } catch (error) {
    throw new Problem(`${dir}: cannot be written`, (error as Error).message);
  }
}

async function removeWithEmptyFolders(dir: string, path: string): Promise<void> {
  await rm(join(dir, path), { force: true });
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    await rmdir(join(dir, folder)).catch(() => {});
  }
}
