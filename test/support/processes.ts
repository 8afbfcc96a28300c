import { readFileSync } from "node:fs";

/** False for a process that has ended, even if nobody has reaped it. */
export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export function parentOf(pid) {
  return Number(/\) \w (\d+)/.exec(readFileSync(`/proc/${pid}/stat`, "utf8"))[1]);
}
