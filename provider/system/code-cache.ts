import { createHash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { privateCacheFolder } from "./cache-folder.ts";

// The cache stays out of the mirror, which lock files hash.
// A cache file is a SHA-256 of the rest, one count of `imports`, then V8's data.
const DIGEST_BYTES = 32;
const COUNT_BYTES = 4;
const MAX_AGE_MS = 30 * 86_400_000;

interface CodeCache {
  data: Buffer;
  /** How many times the process that wrote it had called `require`. It grows with each lazy module that runs. */
  imports: number;
}

/** Runs a CommonJS bundle with the bytecode that earlier runs compiled. Without a usable cache it is only slower. */
export function runWithCodeCache(bundle: string, bundleHash: string): void {
  const file = attempt(() => join(privateCacheFolder("bytecode"), `${process.version}-${process.arch}-${bundleHash}`));
  const cache = file === undefined ? undefined : attempt(() => readCache(file));
  const source = `(function(require,module,exports,__filename,__dirname){${readFileSync(bundle, "utf8")}\n})`;
  const script = new Script(source, { filename: bundle, cachedData: cache?.data });
  const cachedImports = cache && !script.cachedDataRejected ? cache.imports : 0;

  let imports = 0;
  const countingRequire = (name: string): unknown => {
    imports++;
    return require(name);
  };
  // V8 caches only the functions that have run, so a process that got further than the last writer writes again.
  process.on("exit", (code) => {
    if (file === undefined || code !== 0 || imports <= cachedImports) return;
    attempt(() => writeCache(file, { data: script.createCachedData(), imports }));
    attempt(() => removeOldFiles(dirname(file)));
  });
  const module = { exports: {} };
  script.runInThisContext()(countingRequire, module, module.exports, bundle, dirname(bundle));
}

function readCache(file: string): CodeCache | undefined {
  const bytes = readFileSync(file);
  const body = bytes.subarray(DIGEST_BYTES);
  // V8 checks only the header of its data, and crashes on damage further in.
  if (!digestOf(body).equals(bytes.subarray(0, DIGEST_BYTES))) return undefined;
  return { imports: body.readUInt32BE(), data: body.subarray(COUNT_BYTES) };
}

function writeCache(file: string, { imports, data }: CodeCache): void {
  const body = Buffer.concat([Buffer.alloc(COUNT_BYTES), data]);
  body.writeUInt32BE(imports);
  const partial = `${file}.${process.pid}`;
  try {
    writeFileSync(partial, Buffer.concat([digestOf(body), body]), { mode: 0o600 });
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
}

/** Each version of Node and of the provider leaves a file. */
function removeOldFiles(folder: string): void {
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - statSync(file).mtimeMs > MAX_AGE_MS) rmSync(file);
  }
}

function digestOf(bytes: Buffer): Buffer {
  return createHash("sha256").update(bytes).digest();
}

function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
