import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { createHome } from "../support/home.ts";

test("a small benchmark compares with a peer at a distance, counts costs, and draws its charts", async (t) => {
  const { home, env } = await createHome(t);
  const page = join(home, "performance.md");
  const work = ["--scenarios=far-file,file", "--tools=k8s,alekc", "--size=3", "--rounds=1"];
  const args = ["--import", "tsx", "scripts/bench/main.ts", ...work, "--write", "--page", page];
  const { stdout, stderr } = await execa(process.execPath, args, { cwd: ROOT, env });

  t.expect(stdout).toContain("| writes that the API server saw | Change one | 1 | exactly 1 | met |");
  t.expect(stderr).toMatch(/far-file +k8s +plan .* plugin: 1 .* kubectl: .*1 proxy/);
  const text = await readFile(page, "utf8");
  t.expect(text).toMatch(/in one file \| alekc\/kubectl( \| ([\d.]+ \([\d.]+×\))?){7} \|/);
  t.expect(text).toMatch(/in one file, remote \| this provider \| [\d.]+ .* [1-9]\d+ MB \|/);
  t.expect(text).toMatch(/Create +this provider +█+ [\d.]+ s\n +alekc\/kubectl +░+ [\d.]+ s/);
  t.expect(await readFile(join(home, "performance.svg"), "utf8")).toContain(">alekc/kubectl</text><rect");
});
