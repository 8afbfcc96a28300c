import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Batcher, divide } from "../../../provider/kubectl/batch.ts";
import { until } from "../../support/until.ts";

const job = (path) => ({ path });
const many = (count) => Array.from({ length: count }, (_, index) => job(`p${index}`));

test.for([
  ["one process takes all", many(3), 1, [3]],
  ["the same object again takes another", [job("a"), job("b"), job("a")], 1, [2, 1]],
  ["parts are even", many(301), 2, [151, 150]],
  ["no batch is too large", many(1100), 1, [500, 500, 100]],
  ["no batch is empty", many(2), 8, [1, 1]],
])("%s", ([, jobs, parts, sizes]) => {
  const batches = divide(jobs, parts);
  expect(batches.map(({ length }) => length)).toEqual(sizes);
  expect(new Set(batches.flat())).toEqual(new Set(jobs));
});

test("jobs of one kind that come together share a batch, and a batch that never ends holds up no other", async () => {
  const batches = [];
  const batcher = new Batcher((batch) => new Promise(() => batches.push(batch)));
  for (const name of ["a1", "b1", "a2"]) batcher.add(name[0], name);
  await until(() => batches.length === 2);
  batcher.add("a", "a3");
  await until(() => batches.length === 3);
  expect(batches.sort()).toEqual([["a1", "a2"], ["a3"], ["b1"]]);
});

test("a job that comes during a batch waits for company, and one that comes alone does not", async () => {
  const sizes = [];
  const batcher = new Batcher(async (batch) => {
    if (sizes.push(batch.length) === 1) batcher.add("kind", job("during"));
  }, Number.POSITIVE_INFINITY);
  batcher.add("kind", job("first"));
  await until(() => sizes.length === 1);
  for (const one of many(3)) await sleep(20).then(() => batcher.add("kind", one));
  await until(() => sizes.length === 2);
  batcher.add("kind", job("alone"));
  await until(() => sizes.length === 3);
  expect(sizes).toEqual([1, 4, 1]);
});

test("a job that gets no company goes after all", async () => {
  const paths = [];
  const batcher = new Batcher(async ([{ path }]) => paths.push(path) === 1 && batcher.add("kind", job("during")));
  batcher.add("kind", job("first"));
  await until(() => paths.length === 2);
  expect(paths).toEqual(["first", "during"]);
});
