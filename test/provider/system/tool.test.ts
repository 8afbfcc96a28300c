import { chmod, readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findTool } from "../../../provider/system/tool.ts";
import { createFolder } from "../../support/folder.ts";

afterEach(() => vi.unstubAllEnvs());

/** Each program here holds its version. */
const HELM = {
  name: "helm",
  askVersion: async (path) => (await readFile(path, "utf8")) || Promise.reject(new Error("It crashed.")),
  isSupported: (version) => version === "4",
};

test.for([
  ["~/mine", { "bin/helm": "4", "tools/helm": "4" }, "DIR/mine, from helm_path"],
  ["~/mine", { mine: "2", "tools/helm": "4" }, "DIR/mine, from helm_path"],
  ["helm", { "bin/helm": "4", "tools/helm": "4" }, "DIR/bin/helm, from PATH"],
  ["helm", { "tools/helm": "4" }, "DIR/tools/helm, which comes with the provider"],
  [
    "helm",
    { "bin/helm": "2", "tools/helm": "4" },
    "DIR/tools/helm, which comes with the provider (DIR/bin/helm is 2, which is not supported)",
  ],
  [
    "helm",
    { "bin/helm": "", "tools/helm": "4" },
    "DIR/tools/helm, which comes with the provider (DIR/bin/helm does not tell its version)",
  ],
  ["helm", { "bin/helm": "2" }, "DIR/bin/helm, from PATH"],
  ["helm", {}, "helm, from PATH"],
])("the setting %s, with %j", async ([setting, programs, expected]) => {
  const dir = await createFolder(programs);
  for (const name of Object.keys(programs)) await chmod(join(dir, name), 0o755);
  vi.stubEnv("HOME", dir).stubEnv("PATH", join(dir, "bin"));
  const { path, description } = await findTool(HELM, setting, join(dir, "tools"));
  expect(description.replaceAll(dir, "DIR")).toBe(expected);
  expect(path).toBe(description.split(",")[0]);
});
