import { vi } from "vitest";

const untilIdle = () => new Promise((resolve) => setImmediate(resolve));

/** Runs some work with a clock that jumps to the next timer whenever nothing else can run. */
export async function inFakeTime(work) {
  vi.clearAllTimers();
  vi.setSystemTime(0);
  const working = work();
  let hasEnded = false;
  Promise.allSettled([working]).then(() => {
    hasEnded = true;
  });
  for (await untilIdle(); !hasEnded; await untilIdle()) {
    if (vi.getTimerCount() === 0) throw new Error("The provider waits for something that cannot happen.");
    vi.advanceTimersToNextTimer();
  }
  return working;
}
