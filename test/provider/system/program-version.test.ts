import { symlink, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { rememberedVersion } from "../../../provider/system/program-version.ts";
import { createFolder } from "../../support/folder.ts";

afterEach(() => vi.unstubAllEnvs());

async function createProgram(name, bytes) {
  const folder = await createFolder();
  vi.stubEnv("XDG_CACHE_HOME", join(folder, "cache"));
  vi.stubEnv("PATH", folder);
  await writeFile(join(folder, name), "");
  await truncate(join(folder, name), bytes);
  return folder;
}

const versionIfItSays = (answer) => rememberedVersion("kubectl", "kubectl", async () => answer);

test("an executable is asked until it names a version, and again once it has been replaced", async () => {
  const folder = await createProgram("kubectl", 40e6);
  expect(await versionIfItSays("")).toBe("");
  expect(await versionIfItSays("v1.28.0")).toBe("v1.28.0");
  expect(await versionIfItSays("v1.34.0")).toBe("v1.28.0");
  await truncate(join(folder, "kubectl"), 41e6);
  expect(await versionIfItSays("v1.34.0")).toBe("v1.34.0");
});

test.for([
  ["a script", "kubectl", 100],
  ["a link to a version manager", "manager", 40e6],
])("%s is asked every time", async ([, name, bytes]) => {
  const folder = await createProgram(name, bytes);
  if (name !== "kubectl") await symlink(join(folder, name), join(folder, "kubectl"));
  expect(await versionIfItSays("v1.28.0")).toBe("v1.28.0");
  expect(await versionIfItSays("v1.34.0")).toBe("v1.34.0");
});
