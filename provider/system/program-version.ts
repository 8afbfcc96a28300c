import { createHash } from "node:crypto";
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";
import { Cache } from "./cache.ts";

/** Helm and kubectl are both larger. */
const SMALLEST_BYTES = 30e6;
const VERSION = /\bv\d+\.\d+/;

/** What `ask` says of a program's version. Asking takes as long as real work, so each executable is asked once. */
export async function rememberedVersion(name: string, program: string, ask: () => Promise<string>): Promise<string> {
  const [cache, key] = [new Cache(`${name}-versions`), identityOf(name, program)];
  const cached = String((key && (await cache.read(key))) ?? "");
  if (VERSION.test(cached)) return cached;
  const answer = await ask();
  if (key) await cache.write(key, answer);
  return answer;
}

/** Undefined for a script or a version manager's shim, which may lead to another executable each time. */
function identityOf(name: string, program: string): string | undefined {
  const folders = program.includes("/") ? [""] : (process.env.PATH ?? "").split(delimiter);
  const found = folders.map((folder) => resolve(folder, program)).find((path) => existsSync(path));
  if (found === undefined) return undefined;
  const [path, { size, ctimeMs }] = [realpathSync(found), statSync(found)];
  if (basename(path) !== name || size < SMALLEST_BYTES) return undefined;
  return createHash("sha256").update(`${path} ${size} ${ctimeMs}`).digest("hex");
}
