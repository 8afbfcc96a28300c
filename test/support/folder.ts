import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Writes texts, or objects as JSON, by relative path. */
export async function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    await writeFile(join(dir, name), isText ? content : JSON.stringify(content));
  }
}

/** A folder with these files, until the test ends. Not for concurrent tests. */
export async function createFolder(files = {}) {
  const dir = await mkdtemp(join(tmpdir(), "k8s-folder-"));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  await writeFiles(dir, files);
  return dir;
}
