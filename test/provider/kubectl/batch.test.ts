import { expect, test } from "vitest";
import { Batcher } from "../../../provider/kubectl/batch.ts";

test("concurrent calls share a process by their arguments, and each gets its own outcome", async () => {
  const batches = [];
  const batcher = new Batcher(async ({ args, objects }) => {
    batches.push(`${args} ${objects}`);
    return objects.map((name) => (name === "bad" ? new Error("refused") : undefined));
  });
  const { signal } = new AbortController();
  const outcomes = await Promise.allSettled([
    batcher.submit(["apply"], "a", signal),
    batcher.submit(["delete"], "b", signal),
    batcher.submit(["apply"], "bad", signal),
    batcher.submit(["apply"], "given-up", AbortSignal.abort()),
  ]);
  expect(batches.sort()).toEqual(["apply a,bad", "delete b"]);
  expect(outcomes.map(({ status, reason }) => reason?.cause ?? reason?.message ?? status)).toEqual([
    "fulfilled",
    "fulfilled",
    "refused",
    "cancelled",
  ]);
});
