import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { scripts } from "../../../package.json";
import { PLATFORMS } from "../../../provider/cli/mirror.ts";
import { ROOT } from "../../../scripts/paths.ts";
import { NODE_LTS, RELEASE_BIN } from "../../../scripts/tools.ts";

const FOLDER = join(ROOT, ".github/workflows");
const FILES = readdirSync(FOLDER);
const jobsOf = (file) => load(readFileSync(join(FOLDER, file), "utf8")).jobs;

test("the workflows pass actionlint", async () => {
  const paths = FILES.map((file) => join(FOLDER, file));
  const { exitCode, all } = await execa(join(RELEASE_BIN, "actionlint"), paths, {
    cwd: ROOT,
    reject: false,
    all: true,
  });
  expect(exitCode, all).toBe(0);
});

test.for(FILES)("each command in %s is one call of a script in package.json", (file) => {
  const commands = Object.values(jobsOf(file)).flatMap(({ steps = [] }) => steps.flatMap(({ run }) => run ?? []));
  expect(commands).not.toEqual([]);
  for (const command of commands) {
    expect(Object.keys(scripts), command).toContain(/^npm (?:run )?([\w:]+)(?: -- [^;&|`(\n]*)?$/.exec(command)?.[1]);
  }
});

test("a release is built for every platform", () => {
  expect(jobsOf("release.yml").build.strategy.matrix.include.map(({ platform }) => platform)).toEqual(PLATFORMS);
});

test.for(FILES)("%s uses the Node that test:compat runs the provider on", (file) => {
  const steps = Object.values(jobsOf(file)).flatMap(({ steps = [] }) => steps);
  const majors = steps.flatMap((step) => step.with?.["node-version"] ?? []);
  expect(new Set(majors)).toEqual(new Set([Number.parseInt(NODE_LTS, 10)]));
});
