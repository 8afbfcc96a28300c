const LARGE_BYTES = 32 * 1024 * 1024;
/** By default the heap grows to four times what is in use, and buffers are freed only some time after a collection. */
const THRIFTY_FLAGS = [
  "--heap-growing-percent=10",
  "--semi-space-growth-factor=1",
  "--no-concurrent-array-buffer-sweeping",
  "--expose-gc",
];

let collect: (() => void) | undefined;

/** Collects garbage if a message is large, so that its copies do not pile up. From then on, V8 collects more often. */
export function tidyUpAround(messageBytes: number): void {
  if (messageBytes < LARGE_BYTES) return;
  if (collect === undefined) {
    // Not sooner: these flags slow the start, and so does loading the module.
    for (const flag of THRIFTY_FLAGS) require("node:v8").setFlagsFromString(flag);
    collect = require("node:vm").runInNewContext("gc") as () => void;
  }
  collect();
}
