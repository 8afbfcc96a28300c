import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkGone, checkPresent } from "../../scripts/bench/cluster.ts";
import { parseOptions } from "../../scripts/bench/options.ts";
import { writePage } from "../../scripts/bench/page.ts";
import { Results } from "../../scripts/bench/results.ts";
import { createScenarios } from "../../scripts/bench/scenarios.ts";
import { judge } from "../../scripts/bench/targets.ts";
import { mixedObjects } from "../../scripts/bench/workloads.ts";
import { createHome } from "../support/home.ts";

const rounds = (tool, step, ...times) =>
  times.map((seconds) => ({ scenario: "file", tool, step, seconds, kubectlStarts: [], writes: 0 }));
const holding = (items) => async () => JSON.stringify({ items });

test("targets are judged on medians, and only where both sides were measured", () => {
  const results = new Results([
    ...rounds("k8s", "create", 30, 1, 2),
    ...rounds("alekc", "create", 5, 7),
    ...rounds("k8s", "update", 2),
    ...rounds("alekc", "update", 6),
    ...rounds("k8s", "destroy", 1),
  ]);
  expect(judge(results, createScenarios(300, ""))).toMatchObject([
    { step: "Create", value: 3, goal: "at least 2", isMet: true },
    { step: "Update all", value: 3, goal: "at least 3.5", isMet: false },
  ]);
});

test("the check after a step notices an object that is missing, stale or left behind", async () => {
  const { expected } = mixedObjects(3, "bench");
  const [created, updated] = [expected("create"), expected("update")];
  await checkPresent(holding(created), created);
  await expect(checkPresent(holding(created.slice(0, 2)), created)).rejects.toThrow("Service/object-2 is missing");
  await expect(checkPresent(holding(updated.with(1, created[1])), updated)).rejects.toThrow("object-1 is not as");
  await expect(checkGone(holding(created.slice(2)), created)).rejects.toThrow("Service/object-2 still exists");
});

test("writing the page again replaces the figures and keeps the text around them", async (t) => {
  const { write, home } = await createHome(t);
  const page = await write("speed.md", "# Speed\n\nBefore.\n");
  const report = (figures) => ({ command: "npm run bench", rounds: 3, figures, chart: "<svg/>" });
  await writePage(page, report("old figures"));
  await write("speed.md", `${await readFile(page, "utf8")}\nAfter.\n`);
  await writePage(page, report("new figures"));
  const text = await readFile(page, "utf8");
  expect(text).toMatch(/^# Speed\n\nBefore\.\n\n<!--.*new figures.*Machine: \d+ cores.*-->\n\nAfter\.\n$/s);
  expect(text).not.toContain("old figures");
  expect(await readFile(join(home, "speed.svg"), "utf8")).toBe("<svg/>");
});

test.for([
  ["--scenarios=file,huge", 'no "huge"'],
  ["--rounds=0", "whole number above 0"],
])("%s is refused", ([arg, message]) => {
  expect(() => parseOptions([arg])).toThrow(message);
});
