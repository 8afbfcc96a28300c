import { chmod, mkdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { Cache } from "../../../provider/system/cache.ts";
import { createFolder } from "../../support/folder.ts";

afterEach(() => vi.unstubAllEnvs());

const cache = new Cache("charts");
const edit = (change) => async (file) => writeFile(file, change(await readFile(file)));

async function fill() {
  const dir = await createFolder();
  vi.stubEnv("XDG_CACHE_HOME", dir);
  await cache.write("key", "some data");
  expect(String(await cache.read("key"))).toBe("some data");
  return join(dir, "terraform-provider-k8s/charts/key");
}

test.for([
  ["empty", edit(() => "")],
  ["one byte short", edit((bytes) => bytes.subarray(0, -1))],
  ["changed", edit((bytes) => bytes.fill(0, bytes.length - 2))],
  ["longer", edit((bytes) => Buffer.concat([bytes, bytes]))],
])("a file that is %s counts as absent, and is replaced", async ([, damage]) => {
  const file = await fill();
  await damage(file);
  expect(await cache.read("key")).toBeUndefined();
  await cache.write("key", "other data");
  expect(String(await cache.read("key"))).toBe("other data");
  expect((await stat(file)).mode & 0o077).toBe(0);
});

test.for([
  ["a folder in the file's place", (file) => rm(file).then(() => mkdir(file))],
  [
    "a file in the folder's place",
    (file) => rm(dirname(file), { recursive: true }).then(() => writeFile(dirname(file), "")),
  ],
  ["a folder that others can write", (file) => chmod(dirname(file), 0o777)],
  ["no home folder", () => vi.stubEnv("XDG_CACHE_HOME", "").stubEnv("HOME", "nowhere")],
])("with %s, nothing is cached and nothing fails", async ([, damage]) => {
  await damage(await fill());
  await cache.write("key", "other data");
  expect(await cache.read("key")).toBeUndefined();
});
