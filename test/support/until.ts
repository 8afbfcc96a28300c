import { vi } from "vitest";

/** Waits until a check returns something truthy, and returns that. */
export const until = (check) => vi.waitUntil(check, { timeout: 90_000, interval: 250 });
