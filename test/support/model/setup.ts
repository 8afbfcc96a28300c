import { vi } from "vitest";

// The tests against the model wait for no real clock, start no helm and write no file.

vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });

vi.mock("node:timers/promises", async (original) => ({
  ...(await original()),
  setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
}));

vi.mock("../../../provider/system/cache.ts", () => ({
  Cache: class {
    read = async () => undefined;
    write = async () => {};
  },
}));

vi.mock("../../../provider/sources/chart/charts.ts", async (original) => ({
  ...(await original()),
  Charts: (await import("./charts.ts")).ModelCharts,
}));
