import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Batcher } from "../../../provider/kubectl/batch.ts";
import { until } from "../../support/until.ts";

const job = (path, ...flags) => ({ path, flags });
const many = (count) => Array.from({ length: count }, (_, index) => job(`p${index}`));

test.for([
  ["jobs that come together share a batch", many(3), [3]],
  ["other flags take another", [job("a"), job("b", "--server-side"), job("c")], [2, 1]],
  ["so does the same object again", [job("a"), job("b"), job("a")], [2, 1]],
  ["many are split between the cores", many(301), [151, 150]],
  ["no batch is too large", many(1100), [500, 500, 100]],
])("%s", async ([, jobs, sizes]) => {
  const batches = [];
  const batcher = new Batcher(async (batch) => batches.push(batch));
  for (const one of jobs) batcher.add(one);
  await until(() => batches.flat().length === jobs.length);
  expect(batches.map(({ length }) => length)).toEqual(sizes);
  expect(new Set(batches.flat())).toEqual(new Set(jobs));
});

test("a job that comes during a batch waits for company, and one that comes alone does not", async () => {
  const sizes = [];
  const batcher = new Batcher(async (batch) => {
    if (sizes.push(batch.length) === 1) batcher.add(job("during"));
  }, Number.POSITIVE_INFINITY);
  batcher.add(job("first"));
  await until(() => sizes.length === 1);
  for (const one of many(3)) await sleep(20).then(() => batcher.add(one));
  await until(() => sizes.length === 2);
  batcher.add(job("alone"));
  await until(() => sizes.length === 3);
  expect(sizes).toEqual([1, 4, 1]);
});

test("a job that gets no company goes after all", async () => {
  const paths = [];
  const batcher = new Batcher(async ([{ path }]) => paths.push(path) === 1 && batcher.add(job("during")));
  batcher.add(job("first"));
  await until(() => paths.length === 2);
  expect(paths).toEqual(["first", "during"]);
});
