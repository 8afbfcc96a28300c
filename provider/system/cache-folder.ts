import { mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Makes a folder in the user's cache. What it holds gets run or applied, so this throws if anyone else can write it. */
export function privateCacheFolder(name: string): string {
  const { XDG_CACHE_HOME = "" } = process.env;
  const usual = join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
  const folder = join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : usual, "terraform-provider-k8s", name);
  if (!isAbsolute(folder)) throw new Error("There is no home folder.");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(folder);
  if (uid !== process.getuid?.() || (mode & 0o022) !== 0) throw new Error(`${folder} is not private.`);
  return folder;
}
