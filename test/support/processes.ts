import { readFileSync } from "node:fs";

function statusOf(pid) {
  try {
    const [, state, parent] = /.*\) (\w) (\d+)/.exec(readFileSync(`/proc/${pid}/stat`, "utf8"));
    return { state, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

const parentOf = (pid) => statusOf(pid)?.parent;

/** False for a process that has ended, even if nobody has reaped it. */
export const isRunning = (pid) => ![undefined, "Z"].includes(statusOf(pid)?.state);

/** The child of `root` that started one of these. A parent alone is not safe to signal: an orphan's is init. */
export function processBetween(root, grandchildren) {
  const child = grandchildren.map(parentOf).find((parent) => parentOf(parent) === root);
  if (child === undefined) throw new Error(`No child of ${root} has started any of ${grandchildren}.`);
  return child;
}
