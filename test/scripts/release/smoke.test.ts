import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { smokeTest } from "../../../scripts/release/smoke.ts";
import { createFolder } from "../../support/folder.ts";

test.for([
  ["crashes", "echo 'library not loaded' >&2; exit 3", /exit code 3[\s\S]*library not loaded/],
  ["is killed, as macOS does for a bad signature", "kill -9 $$", /SIGKILL/],
  ["needs Node on PATH", "exec node --version", /node: .*not found/],
  ["is no plugin", "echo Welcome", /handshake, not "Welcome"/],
])("an executable that %s fails the smoke test", async ([, script, message]) => {
  const executable = join(await createFolder({ executable: `#!/bin/sh\n${script}\n` }), "executable");
  await chmod(executable, 0o755);
  await expect(smokeTest(executable)).rejects.toThrow(message);
});
