import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { createHome } from "../support/home.ts";

test("a small benchmark compares with a peer, counts starts, writes and memory, and draws its chart", async (t) => {
  const { home, env } = await createHome(t);
  const page = join(home, "performance.md");
  const args = ["--scenarios=file", "--tools=k8s,alekc", "--size=3", "--rounds=1", "--write", "--page", page];
  await execa(process.execPath, ["--import", "tsx", "scripts/bench/main.ts", ...args], { cwd: ROOT, env });

  const text = await readFile(page, "utf8");
  t.expect(text).toMatch(/\| alekc\/kubectl( \| [\d.]+ \([\d.]+×\)){5} \|/);
  t.expect(text).toMatch(/\| 3 objects in one file( \| [1-9]\d*, [1-9]\d+ MB){5} \|/);
  t.expect(text).toContain("| writes that the API server saw | Change one | 1 | exactly 1 | met |");
  t.expect(await readFile(join(home, "performance.svg"), "utf8")).toContain(">alekc/kubectl</text><rect");
});
