import { randomUUID } from "node:crypto";
import { readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { privateCacheFolder } from "./cache-folder.ts";

const MAX_AGE_MS = 30 * 86_400_000;

/** A folder of the user's cache, which several processes may share. Where it cannot be used, nothing is cached. */
export class Cache {
  constructor(private readonly name: string) {}

  async read(key: string): Promise<Buffer | undefined> {
    try {
      return await readFile(join(privateCacheFolder(this.name), key));
    } catch {
      return undefined;
    }
  }

  async write(key: string, data: Buffer | string): Promise<void> {
    try {
      const folder = privateCacheFolder(this.name);
      const draft = join(folder, randomUUID());
      await writeFile(draft, data, { mode: 0o600 });
      await rename(draft, join(folder, key));
      for (const name of await readdir(folder)) {
        const path = join(folder, name);
        if (Date.now() - (await stat(path)).mtimeMs > MAX_AGE_MS) await rm(path);
      }
    } catch {
      // A read-only home folder, or another process that tidies up too.
    }
  }
}
