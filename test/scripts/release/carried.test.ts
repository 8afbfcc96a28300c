import { join } from "node:path";
import { expect, test } from "vitest";
import { CARRIED, verifyChecksum } from "../../../scripts/release/carried.ts";
import { TOOL_SETS } from "../../../scripts/tools.ts";
import { createFolder } from "../../support/folder.ts";

test.for(CARRIED)("another $program than the pinned one is refused", async (carried) => {
  const path = join(await createFolder({ program: "tampered" }), "program");
  await expect(verifyChecksum(carried, "linux_amd64", path)).rejects.toThrow(`SHA-256 of ${carried.program} is`);
});

test.for(CARRIED)("the zip carries the $program that the tests run", ({ condaPackage, version }) => {
  expect(TOOL_SETS.current).toContain(`${condaPackage}=${version}`);
});
