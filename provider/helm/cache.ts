import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

const MAX_AGE_MS = 30 * 86_400_000;

/** A folder of the user's cache, which several processes may share. Where it cannot be used, nothing is cached. */
export class Cache {
  private readonly folder: string;

  constructor(name: string) {
    const { XDG_CACHE_HOME = "" } = process.env;
    const usual = join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
    this.folder = join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : usual, "terraform-provider-k8s", name);
  }

  read(key: string): Promise<Buffer | undefined> {
    return this.requirePrivate()
      .then(() => readFile(join(this.folder, key)))
      .catch(() => undefined);
  }

  async write(key: string, data: Buffer | string): Promise<void> {
    const draft = join(this.folder, randomUUID());
    try {
      await this.requirePrivate();
      await writeFile(draft, data, { mode: 0o600 });
      await rename(draft, join(this.folder, key));
      for (const name of await readdir(this.folder)) {
        const path = join(this.folder, name);
        if (Date.now() - (await stat(path)).mtimeMs > MAX_AGE_MS) await rm(path);
      }
    } catch {
      // A read-only home folder, or another process that tidies up too.
    }
  }

  /** What is cached gets applied, so nobody else may be able to write it. */
  private async requirePrivate(): Promise<void> {
    if (!isAbsolute(this.folder)) throw new Error("There is no home folder.");
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = await stat(this.folder);
    if (uid !== process.getuid?.() || (mode & 0o022) !== 0) throw new Error(`${this.folder} is not private.`);
  }
}
