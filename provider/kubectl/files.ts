import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { KubeObject } from "../manifest/identity.ts";
import { stringify } from "../manifest/json.ts";
import { scratchPath } from "../system/janitor.ts";
import type { ProgramOptions, ProgramResult } from "../system/program.ts";
import type { Connection } from "./connection.ts";

/** Longer than the slowest webhook may take. */
const BASE_TIMEOUT_MS = 35_000;
const TIMEOUT_PER_OBJECT_MS = 1000;

/** Runs kubectl on one file per object, because many of its errors name only the file. */
export async function runOnFiles(
  connection: Connection,
  args: string[],
  objects: readonly KubeObject[],
  options: (folder: string) => ProgramOptions,
): Promise<ProgramResult> {
  const folder = scratchPath("objects");
  mkdirSync(folder, { mode: 0o700 });
  try {
    objects.forEach((object, index) => {
      writeFileSync(join(folder, `${String(index).padStart(5, "0")}.json`), stringify(object), { mode: 0o600 });
    });
    return await connection.run([...args, "-f", folder], { timeoutMs: timeoutFor(objects), ...options(folder) });
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Holds a text in a file that only this user can read, for as long as `use` runs. */
export async function withPrivateFile<T>(text: string, use: (file: string) => Promise<T>): Promise<T> {
  const file = scratchPath("body");
  writeFileSync(file, text, { mode: 0o600 });
  try {
    return await use(file);
  } finally {
    rmSync(file, { force: true });
  }
}

export function timeoutFor(objects: readonly KubeObject[]): number {
  return BASE_TIMEOUT_MS + objects.length * TIMEOUT_PER_OBJECT_MS;
}

/** The index of the object whose file a message names. */
export function indexNamedIn(message: string): number | undefined {
  const index = /-objects\/(\d{5})\.json"/.exec(message)?.[1];
  return index === undefined ? undefined : Number(index);
}
