import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { inHome } from "./home.ts";

const MAX_AGE_MS = 30 * 86_400_000;
/** Each file starts with the SHA-256 of the rest. */
const DIGEST_BYTES = 32;

/** A folder of the user's cache, which several processes may share. It never fails: what is damaged is not there. */
export class Cache {
  constructor(private readonly name: string) {}

  async read(key: string): Promise<Buffer | undefined> {
    try {
      const file = await readFile(join(await this.folder(), key));
      const data = file.subarray(DIGEST_BYTES);
      return digestOf(data).equals(file.subarray(0, DIGEST_BYTES)) ? data : undefined;
    } catch {
      return undefined;
    }
  }

  async write(key: string, data: Buffer | string): Promise<void> {
    try {
      const folder = await this.folder();
      const draft = join(folder, randomUUID());
      await writeFile(draft, [digestOf(data), data], { mode: 0o600 });
      await rename(draft, join(folder, key));
      for (const name of await readdir(folder)) {
        const path = join(folder, name);
        if (Date.now() - (await stat(path)).mtimeMs > MAX_AGE_MS) await rm(path);
      }
    } catch {
      // A read-only home folder, or another process that tidies up too.
    }
  }

  /** What it holds gets applied, so this throws if anyone else can write it. */
  private async folder(): Promise<string> {
    const { XDG_CACHE_HOME = "" } = process.env;
    const usual = inHome(process.platform === "darwin" ? "Library/Caches" : ".cache");
    const caches = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : usual;
    if (caches === undefined) throw new Error("There is no home folder.");
    const folder = join(caches, "terraform-provider-k8s", this.name);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = await stat(folder);
    if (uid !== process.getuid?.() || (mode & 0o022) !== 0) throw new Error(`${folder} is not private.`);
    return folder;
  }
}

function digestOf(data: Buffer | string): Buffer {
  return createHash("sha256").update(data).digest();
}
